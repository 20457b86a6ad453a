import { centsOf } from '../../../shared/client/amounts.ts';
import type { MisdeliveryType } from '../../../shared/model/faults.ts';
import { formatCents } from '../../../shared/model/money.ts';
import type { Committed, FilledSpan, NetworkEvent, Span } from '../../../shared/report/events.ts';

type Sign =
  | { readonly kind: 'crossing'; readonly range: FilledSpan; readonly travelMs: number }
  | { readonly kind: 'misdelivered'; readonly range: Span; readonly how: MisdeliveryType }
  | { readonly kind: 'skipped'; readonly nq: number }
  | { readonly kind: 'posted'; readonly amount: string }
  | { readonly kind: 'crashed'; readonly point: string }
  | { readonly kind: 'applied' }
  | { readonly kind: 'died' };

/** What the picture shows of an event for a while, on a queue, an account or a node. */
export type Mark = Sign & { readonly id: number | string; readonly on: string };

export function marksOf(event: NetworkEvent, id: Mark['id'], travelMs: number): Mark[] {
  switch (event.type) {
    case 'received':
      return [{ id, kind: 'crossing', on: event.range.queue, range: event.range, travelMs }];
    case 'misdelivered':
      return [{ id, kind: 'misdelivered', on: event.range.queue, range: event.range, how: event.how }];
    case 'crashed':
      return [{ id, kind: 'crashed', on: event.node, point: event.point }];
    case 'died':
      return [{ id, kind: 'died', on: event.node }];
    case 'committed':
      return [
        ...event.applied.map(({ queue }): Mark => ({ id, kind: 'applied', on: queue })),
        ...event.skipped.map(({ queue, nq }): Mark => ({ id, kind: 'skipped', on: queue, nq })),
        ...changesOf(event).map(([on, amount]): Mark => ({ id, kind: 'posted', on, amount })),
      ];
    default:
      return [];
  }
}

/** A commit whose entries are not all listed gives no sum that could be trusted. */
function changesOf({ entries, unlisted }: Committed): [account: string, amount: string][] {
  const sums = new Map<string, bigint>();
  for (const { account, amount } of unlisted > 0 ? [] : entries) {
    sums.set(account, (sums.get(account) ?? 0n) + centsOf(amount));
  }
  return [...sums].flatMap(([account, cents]) => (cents === 0n ? [] : [[account, formatCents(cents)]]));
}

export function marksOn<Kind extends Mark['kind']>(
  marks: readonly Mark[],
  kind: Kind,
  on: string,
): (Mark & { kind: Kind })[] {
  return marks.filter((mark): mark is Mark & { kind: Kind } => mark.kind === kind && mark.on === on);
}

import type { NetworkHappening, Picture, PicturedMessage, PicturedQueue } from '../../../shared/api/live.ts';
import { centsOf } from '../../../shared/client/amounts.ts';
import { formatCents } from '../../../shared/model/money.ts';

export type Happening =
  | NetworkHappening
  | { readonly type: 'enqueued' | 'applied'; readonly queue: string; readonly first: number; readonly last: number }
  | { readonly type: 'skipped'; readonly queue: string; readonly messages: number; readonly nq: number }
  | { readonly type: 'posted'; readonly account: string; readonly amount: string; readonly balance: string };

export const misdeliveryWords = { drop: 'lost', duplicate: 'sent twice', delay: 'delayed' } as const;

/** Read off the pictures themselves, so that what is pointed out can never contradict what is drawn. */
export function changesBetween(before: Picture, after: Picture): Happening[] {
  const applied: Happening[] = [];
  const enqueued: Happening[] = [];
  for (const { name: queue, head, nq, skipped } of after.queues) {
    const was = before.queues.find(({ name }) => name === queue);
    if (!was) continue;
    if (nq > was.nq) applied.push({ type: 'applied', queue, first: was.nq + 1, last: nq });
    if (skipped > was.skipped) applied.push({ type: 'skipped', queue, messages: skipped - was.skipped, nq });
    if (head > was.head) enqueued.push({ type: 'enqueued', queue, first: was.head + 1, last: head });
  }

  const balancesBefore = new Map(before.nodes.flatMap((node) => node.accounts.map(({ id, balance }) => [id, balance])));
  const posted = after.nodes
    .flatMap((node) => node.accounts)
    .flatMap(({ id, balance }): Happening[] => {
      const change = centsOf(balance) - centsOf(balancesBefore.get(id) ?? balance);
      return change === 0n ? [] : [{ type: 'posted', account: id, amount: formatCents(change), balance }];
    });
  return [...applied, ...posted, ...enqueued];
}

export function queueOf(happening: Happening, picture: Picture): PicturedQueue | undefined {
  return picture.queues.find(({ name }) => 'queue' in happening && name === happening.queue);
}

/** The message that a happening is about, if it is about just one and the picture holds it. */
export function messageOf(happening: Happening, queue: PicturedQueue | undefined): PicturedMessage | undefined {
  if (!('first' in happening) || happening.first !== happening.last) return undefined;
  return queue?.messages.find(({ seq }) => seq === happening.first);
}

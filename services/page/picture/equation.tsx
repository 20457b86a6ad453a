import { CircleCheck, CircleHelp, TriangleAlert } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Totals } from '../../../shared/api/live.ts';
import { centsOf } from '../../../shared/client/amounts.ts';
import { plural } from '../../../shared/events/figures.ts';
import { formatCents } from '../../../shared/model/money.ts';
import { dollars } from '../format.ts';

const verdicts = {
  passes: { Icon: CircleCheck, words: 'Audit passes' },
  fails: { Icon: TriangleAlert, words: 'Audit fails' },
  unknown: { Icon: CircleHelp, words: 'No verdict yet' },
} as const;

interface Props {
  readonly totals: Totals | undefined;
  readonly behindSeconds?: number;
}

/** Balances + in flight = opening total. The sign in the middle is worked out here, from the figures shown. */
export function Equation({ totals, behindSeconds = 0 }: Props): JSX.Element {
  const surplus = totals ? centsOf(totals.balances) + centsOf(totals.inMessages) - centsOf(totals.opening) : 0n;
  const balanced = surplus === 0n;
  const findings = balanced || totals?.findings.length ? (totals?.findings ?? []) : [describeSurplus(surplus)];
  const verdict = balanced ? (totals?.verdict ?? 'unknown') : 'fails';
  const { Icon, words } = verdicts[verdict];
  const term = (name: string, label: string, amount: string | undefined): JSX.Element => (
    <p class="term" data-term={name}>
      <span>{label}</span> <b>{amount ? dollars(amount) : '…'}</b>
    </p>
  );
  return (
    <section class={`card equation ${verdict}`} aria-label="Conservation of money">
      <div class="terms">
        {term('balances', 'All balances', totals?.balances)}
        <span class="operator">+</span>
        {term('in-flight', 'In flight (credits − debits)', totals?.inMessages)}
        <div class="outcome">
          <span class={balanced ? 'operator' : 'operator unequal'}>{balanced ? '=' : '≠'}</span>
          {term('opening', 'Opening total', totals?.opening)}
        </div>
      </div>
      <div class="verdict">
        <Icon />
        <p>
          <b role="status">{words}</b>{' '}
          {behindSeconds > 0 && <small class="tag warn">as of {behindSeconds} s ago</small>}
          <span>{verdict === 'fails' ? 'The books are wrong' : remark(totals)}</span>
        </p>
      </div>
      {findings.length > 0 && (
        <ul class="findings">
          {findings.map((finding) => (
            <li key={finding}>{finding}</li>
          ))}
        </ul>
      )}
    </section>
  );
}

function describeSurplus(cents: bigint): string {
  const amount = dollars(formatCents(cents < 0n ? -cents : cents));
  return `The balances and the outboxes account for ${amount} ${cents < 0n ? 'less' : 'more'} than the opening total.`;
}

function remark(totals: Totals | undefined): string {
  if (!totals || totals.verdict === 'unknown') return 'Nothing has been found wrong so far';
  return totals.unchecked > 0
    ? `Sampled: ${plural(totals.unchecked, 'transfer')} checked in sum only`
    : 'No money lost, made or moved twice';
}

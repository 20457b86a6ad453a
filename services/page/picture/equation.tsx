import { CircleCheck, CircleHelp, TriangleAlert } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Totals } from '../../../shared/api/live.ts';
import { centsOf } from '../../../shared/client/amounts.ts';
import { formatCents } from '../../../shared/model/money.ts';
import { plural } from '../../../shared/report/figures.ts';
import { dollars } from '../format.ts';

const verdicts = {
  passes: { Icon: CircleCheck, words: 'Audit passes' },
  fails: { Icon: TriangleAlert, words: 'Audit fails' },
  unknown: { Icon: CircleHelp, words: 'No verdict yet' },
} as const;

interface EquationProps {
  readonly totals: Totals | undefined;
  readonly behindSeconds?: number;
  /** The page has lost its connection, so anything may have happened since these figures. */
  readonly stale?: boolean;
}

/** Balances + in flight = opening total. The sign in the middle is worked out here, from the figures shown. */
export function Equation({ totals, behindSeconds = 0, stale = false }: EquationProps): JSX.Element {
  const surplus = totals ? centsOf(totals.balances) + centsOf(totals.inMessages) - centsOf(totals.opening) : 0n;
  const balanced = surplus === 0n;
  const findings = balanced || totals?.findings.length ? (totals?.findings ?? []) : [describeSurplus(surplus)];
  const [verdict, remark] = judge(totals, balanced, stale);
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
          <span>{remark}</span>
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

/** The audit is said to pass only if it has checked every transfer, and the page is still hearing from it. */
function judge(totals: Totals | undefined, balanced: boolean, stale: boolean): [Totals['verdict'], remark: string] {
  if (!balanced || totals?.verdict === 'fails') return ['fails', 'The books are wrong'];
  if (stale) return ['unknown', 'These figures are from before the connection was lost'];
  if (totals?.verdict !== 'passes') return ['unknown', 'Nothing has been found wrong so far'];
  // A payment that is made twice leaves the sum as it was.
  if (totals.unchecked > 0) return ['unknown', `Sampled: ${plural(totals.unchecked, 'transfer')} checked in sum only`];
  return ['passes', 'No money lost, made or moved twice'];
}

import { CircleCheck, CircleHelp, TriangleAlert } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import type { Judgement, Picture, Totals } from '../../../shared/api/live.ts';
import { centsOf } from '../../../shared/client/amounts.ts';
import { formatCents } from '../../../shared/model/money.ts';
import { dollars, plural } from '../../../shared/report/figures.ts';
import { Term } from '../controls/term.tsx';
import { type Mark, marksOn } from './marks.ts';
import { Chip } from './queue-row.tsx';

const verdicts = {
  passes: { Icon: CircleCheck, words: 'Audit passes' },
  fails: { Icon: TriangleAlert, words: 'Audit fails' },
  unknown: { Icon: CircleHelp, words: 'No verdict yet' },
} as const;

const maxListedInFlight = 2;

interface EquationProps {
  readonly picture: Picture;
  readonly marks?: readonly Mark[];
  readonly totals: Totals | Judgement | undefined;
  /** Leaves out the sum, which includes accounts that a simple picture does not show. */
  readonly brief?: boolean;
  readonly behindSeconds?: number;
  /** The page has lost its connection, so anything may have happened since these figures. */
  readonly stale?: boolean;
  /** Why the audit fails, if that is known. */
  readonly children?: ComponentChildren;
}

/** What is in flight, the sum of the money, and the verdict. The sum's sign is worked out from the figures shown. */
export function Equation(props: EquationProps): JSX.Element {
  const { picture, marks = [], totals, brief, behindSeconds = 0, stale = false, children } = props;
  const sum = totals && 'opening' in totals ? totals : undefined;
  const surplus = sum ? centsOf(sum.balances) + centsOf(sum.inMessages) - centsOf(sum.opening) : 0n;
  const balanced = surplus === 0n;
  const [verdict, remark] = judge(totals, surplus, stale);
  const { Icon, words } = verdicts[verdict];
  const term = (label: ComponentChildren, amount: string | undefined): JSX.Element => (
    <p class="term">
      <span>{label}</span> <b>{amount ? dollars(amount) : '…'}</b>
    </p>
  );
  return (
    <section class={`card equation ${verdict}`} aria-label="Conservation of money">
      <InFlight picture={picture} marks={marks} />
      {!brief && (
        <div class="terms">
          {term('All balances', sum?.balances)}
          <span class="operator">+</span>
          {term(<Term name="still to post">Still to post</Term>, sum?.inMessages)}
          <div class="outcome">
            <span class={balanced ? 'operator' : 'operator unequal'}>{balanced ? '=' : '≠'}</span>
            {term('Opening total', sum?.opening)}
          </div>
        </div>
      )}
      <div class="verdict">
        <Icon />
        <p>
          <b role="status">
            <Term name="audit">{words}</Term>
          </b>{' '}
          {behindSeconds > 0 && <small class="tag warn">as of {behindSeconds} s ago</small>}
          <span>{remark}</span>
        </p>
      </div>
      {verdict === 'fails' && children}
    </section>
  );
}

function InFlight({ picture, marks }: { picture: Picture; marks: readonly Mark[] }): JSX.Element {
  let unlisted = 0;
  const listed = picture.queues.flatMap(({ name, head, nq, messages, inMemory = [], inBroker }) => {
    const waiting = messages.filter(({ seq }) => seq > nq);
    unlisted += Math.max(0, head - nq - waiting.length);
    const carried = [inBroker ?? [], marksOn(marks, 'crossing', name).map(({ range }) => range)]
      .flat()
      .flatMap(({ first, last, messages }) => messages.filter(({ seq }) => seq >= first && seq <= last));
    // A message that is in its outbox and in the broker is one message.
    return [...new Map([...waiting, ...inMemory, ...carried].map((message) => [message.seq, message])).values()];
  });
  const count = listed.length + unlisted;
  const canList = count > 0 && unlisted === 0 && count <= maxListedInFlight;
  return (
    <p class="term in-flight">
      <span>
        <Term name="in flight">In flight</Term>
      </span>{' '}
      {canList ? (
        listed.map((message, index) => <Chip key={index} message={message} />)
      ) : (
        <b>{count === 0 ? 'nothing' : plural(count, 'message')}</b>
      )}
    </p>
  );
}

/** The audit is said to pass only if it has checked every transfer, and the page is still hearing from it. */
function judge(totals: Judgement | undefined, surplus: bigint, stale: boolean): [Totals['verdict'], remark: string] {
  const findings = totals?.findings.map((finding) => finding.replace(/\.?$/, '.')).join(' ');
  // With a safeguard off, the sum may be wrong for a moment. The network then says why it gives no verdict.
  if (totals?.verdict === 'fails' || (surplus !== 0n && !findings))
    return ['fails', findings || describeSurplus(surplus)];
  if (stale) return ['unknown', 'These figures are from before the connection was lost'];
  if (totals?.verdict !== 'passes') return ['unknown', findings || 'Nothing has been found wrong so far'];
  // A payment that is made twice leaves the sum as it was.
  if (totals.unchecked > 0) return ['unknown', `Sampled: ${plural(totals.unchecked, 'transfer')} checked in sum only`];
  return ['passes', 'No money lost, made or moved twice'];
}

function describeSurplus(cents: bigint): string {
  const amount = dollars(formatCents(cents < 0n ? -cents : cents));
  return `The balances and the outboxes account for ${amount} ${cents < 0n ? 'less' : 'more'} than the opening total.`;
}

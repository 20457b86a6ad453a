import { OctagonX, Scissors, SkipForward } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import type { PicturedMessage, PicturedQueue } from '../../../shared/api/live.ts';
import { formatCount } from '../../../shared/client/figures.ts';
import { numbers, shortDollars } from '../format.ts';
import { messageOf, misdeliveryWords } from './happenings.ts';
import { joinRanges, type Mark, marksAt } from './marks.ts';

interface Props {
  readonly queue: PicturedQueue;
  /** It leads away from the clearing bank. */
  readonly outward: boolean;
  readonly cut: boolean;
  readonly marks: readonly Mark[];
  readonly children: ComponentChildren;
}

/** One queue: the sender's outbox, the way through the broker, and the receiver's NQ. */
export function Lane({ queue, outward, cut, marks, children }: Props): JSX.Element {
  const at = (place: string): Mark[] => marksAt(marks, `${place} ${queue.name}`);
  const inBroker = joinRanges(at('sent'));
  const state = queue.halted ? 'halted' : cut ? 'cut' : 'open';
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls
    <div
      class={`lane ${outward ? 'outward' : 'inward'} ${state}`}
      role="group"
      aria-label={`Queue ${queue.name}, from ${queue.from} to ${queue.to}`}
      data-queue={queue.name}
    >
      <Outbox queue={queue} />
      <div class="wire">
        <div class="lane-label">
          {children ?? (
            <span class="lane-name">
              <span>{queue.name}</span>
            </span>
          )}
          {queue.misdeliveries.map(({ type, rate }) => (
            <span key={type} class="tag warn">
              {Math.round(rate * 100)}% {misdeliveryWords[type]}
            </span>
          ))}
          {queue.skipped > 0 && <span class="skip-count">{formatCount(queue.skipped)} skipped</span>}
        </div>
        {at('delivered').map((mark) => (
          <Flight key={mark.id} mark={mark} queue={queue} />
        ))}
        {at('skipped').map((mark) => (
          <Mishap key={mark.id} mark={mark} />
        ))}
      </div>
      <div class="in-broker">
        {state !== 'open' && (
          <span class="blockage">
            {state === 'cut' ? <Scissors /> : <OctagonX />} {state}
          </span>
        )}
        {inBroker && <Flight key={inBroker.id} mark={inBroker} queue={queue} />}
        {at('misdelivered').map((mark) => (
          <Mishap key={mark.id} mark={mark} />
        ))}
      </div>
      <div
        class="nq"
        title={`${queue.to} has processed ${formatCount(queue.nq)} of ${formatCount(queue.head)} messages`}
      >
        {at('applied').map(({ id }) => (
          <i key={id} class="glow" />
        ))}
        <span>
          <small>NQ</small> <b>{formatCount(queue.nq)}</b>
        </span>
      </div>
    </div>
  );
}

function Outbox({ queue }: { readonly queue: PicturedQueue }): JSX.Element {
  const backlog = queue.head - queue.nq;
  const waiting = queue.messages.filter(({ seq }) => seq > queue.nq);
  const [first, ...rest] = waiting;
  const shown = backlog === waiting.length && queue.head < 1000 ? rest.slice(0, 2) : [];
  const more = backlog - 1 - shown.length;
  return (
    <div class={backlog > 0 ? 'outbox' : 'outbox empty'}>
      {backlog <= 0 && 'outbox'}
      {backlog > 0 && (
        <span class={`chip ${toneOf(first)}`} title={first?.text}>
          <b>#{formatCount(queue.nq + 1)}</b>
          {first && <Contents message={first} />}
        </span>
      )}
      {shown.map((message) => (
        <span key={message.seq} class={`chip next ${toneOf(message)}`} title={message.text}>
          <b>#{message.seq}</b>
        </span>
      ))}
      {backlog > 1 && <span class="more roomy">{more > 0 && `+${formatCount(more)}`}</span>}
      {backlog > 1 && <span class="more cramped">+{formatCount(backlog - 1)}</span>}
    </div>
  );
}

function Flight({ mark, queue }: { readonly mark: Mark; readonly queue: PicturedQueue }): JSX.Element | null {
  const { happening, travelMs } = mark;
  if (happening.type !== 'sent' && happening.type !== 'delivered') return null;
  const message = messageOf(happening, queue) ?? mark.message;
  return (
    <span class={`chip flight ${happening.type} ${toneOf(message)}`} style={{ '--travel': `${travelMs ?? 0}ms` }}>
      <b>{numbers(happening)}</b>
      {message && <Contents message={message} />}
    </span>
  );
}

function Mishap({ mark: { happening } }: { readonly mark: Mark }): JSX.Element | null {
  switch (happening.type) {
    case 'skipped':
      return (
        <span class="mishap skipped">
          <SkipForward /> Skipped<span class="contents">: NQ is already {formatCount(happening.nq)}</span>
        </span>
      );
    case 'drop':
    case 'duplicate':
    case 'delay':
      return (
        <span class="mishap">
          {numbers(happening)} {misdeliveryWords[happening.type]}
        </span>
      );
    default:
      return null;
  }
}

function Contents({ message: { kind, amount } }: { readonly message: PicturedMessage }): JSX.Element {
  return (
    <span class="contents">
      {kind === 'debit-if-funded' ? 'debit?' : kind}
      {amount && ` ${shortDollars(amount)}`}
    </span>
  );
}

function toneOf(message: PicturedMessage | undefined): string {
  if (message?.kind === 'debit' || message?.kind === 'debit-if-funded') return 'debit';
  return message?.kind === 'credit' || message?.kind === 'refund' ? 'credit' : 'plain';
}

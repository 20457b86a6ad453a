import { OctagonX, Scissors, SkipForward } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import type { PicturedQueue } from '../../../shared/api/live.ts';
import type { FilledSpan, MessageView } from '../../../shared/report/events.ts';
import { formatCount } from '../../../shared/report/figures.ts';
import { misdeliveryWords, percent } from '../../../shared/report/wording.ts';
import { numbers, shortDollars } from '../format.ts';
import { type Mark, marksOn } from './marks.ts';

interface QueueRowProps {
  readonly queue: PicturedQueue;
  /** It leads away from the clearing bank. */
  readonly outward: boolean;
  readonly cut: boolean;
  readonly marks: readonly Mark[];
  readonly children: ComponentChildren;
}

/** One queue: the sender's outbox, the way through the broker, and the receiver's NQ. */
export function QueueRow({ queue, outward, cut, marks, children }: QueueRowProps): JSX.Element {
  const { name, from, to, head, nq, skipped, inBroker, misdeliveries } = queue;
  const state = queue.halted ? 'halted' : cut ? 'cut' : 'open';
  const next = queue.messages.find(({ seq }) => seq === nq + 1);
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls
    <div
      class={`queue ${outward ? 'outward' : 'inward'}`}
      role="group"
      aria-label={`Queue ${name}, from ${from} to ${to}`}
      data-queue={name}
    >
      <div class={`lane ${state}`}>
        <Outbox queue={queue} />
        <div class="wire">
          <div class="lane-label">
            {children ?? (
              <span class="lane-name">
                <span>{name}</span>
              </span>
            )}
          </div>
          {marksOn(marks, 'crossing', name).map(({ id, range, travelMs }) => (
            <Flight key={id} range={range} queue={queue} travelMs={travelMs} />
          ))}
          {marksOn(marks, 'skipped', name).map((mark) => (
            <span key={mark.id} class="mishap skipped">
              <SkipForward /> Skipped<span class="contents">: NQ is already {formatCount(mark.nq)}</span>
            </span>
          ))}
        </div>
        <div class="in-broker">
          {state !== 'open' && (
            <span class="blockage">
              {state === 'cut' ? <Scissors /> : <OctagonX />} {state}
            </span>
          )}
          {inBroker && <Flight key={inBroker.first} range={inBroker} queue={queue} />}
          {marksOn(marks, 'misdelivered', name).map(({ id, range, how }) => (
            <span key={id} class="mishap">
              {numbers(range)} {misdeliveryWords[how]}
            </span>
          ))}
        </div>
        {next && <span class={`lane-words tag ${toneOf(next)}`}>{wordsOf(next)}</span>}
        <div class="nq" title={`${to} has processed ${formatCount(nq)} of ${formatCount(head)} messages`}>
          {marksOn(marks, 'applied', name).map(({ id }) => (
            <i key={id} class="glow" />
          ))}
          <span>
            <small>NQ</small> <b>{formatCount(nq)}</b>
          </span>
        </div>
      </div>
      <ul class="queue-faults">
        {misdeliveries.map(({ type, rate }) => (
          <li key={type} class="tag warn">
            {percent(rate)} {misdeliveryWords[type]}
          </li>
        ))}
        {skipped > 0 && <li class="tag quiet">{formatCount(skipped)} skipped</li>}
      </ul>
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
          {first && <span class="contents">{wordsOf(first)}</span>}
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

/** A range that crosses in `travelMs`, or else waits in the broker. */
function Flight({
  range,
  queue,
  travelMs,
}: {
  range: FilledSpan;
  queue: PicturedQueue;
  travelMs?: number;
}): JSX.Element {
  const message = [...range.messages, ...queue.messages].find(({ seq }) => seq === range.first && seq === range.last);
  return (
    <span
      class={`chip flight ${travelMs ? 'delivered' : 'sent'} ${toneOf(message)}`}
      style={{ '--travel': `${travelMs ?? 0}ms` }}
    >
      <b>{numbers(range)}</b>
      {message && <span class="contents">{wordsOf(message)}</span>}
    </span>
  );
}

/** As much of a message as fits on a chip. */
function wordsOf({ kind, amount }: MessageView): string {
  return `${kind === 'debit-if-funded' ? 'debit?' : kind}${amount ? ` ${shortDollars(amount)}` : ''}`;
}

function toneOf(message: MessageView | undefined): string {
  if (message?.kind === 'debit' || message?.kind === 'debit-if-funded') return 'debit';
  return message?.kind === 'credit' || message?.kind === 'refund' ? 'credit' : 'plain';
}

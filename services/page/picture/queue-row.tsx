import { OctagonX, Scissors, SkipForward } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import type { PicturedQueue } from '../../../shared/api/live.ts';
import type { FilledSpan, MessageView, Span } from '../../../shared/report/events.ts';
import { formatCount } from '../../../shared/report/figures.ts';
import { messageTitle, misdeliveryWords, percent, queueTitle } from '../../../shared/report/wording.ts';
import { Term } from '../controls/term.tsx';
import { numbers, shortQueueTitle } from '../format.ts';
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
  const { name, from, to, nq, skipped, inBroker, misdeliveries } = queue;
  const state = queue.halted ? 'halted' : cut ? 'cut' : 'open';
  const next = queue.messages.find(({ seq }) => seq === nq + 1);
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls
    <div
      class={`queue ${outward ? 'outward' : 'inward'}`}
      role="group"
      aria-label={`Queue ${queueTitle(name)}, from ${from} to ${to}`}
      data-queue={name}
    >
      <div class={`lane ${state}`}>
        <Outbox queue={queue} />
        <div class="wire">
          <div class="lane-label">
            {children ?? (
              <span class="lane-name">
                <Term name="queue">Queue {shortQueueTitle(name)}</Term>
              </span>
            )}
          </div>
          {marksOn(marks, 'crossing', name).map(({ id, range, travelMs }) => (
            <Flight key={id} range={range} queue={queue} travelMs={travelMs} />
          ))}
          {marksOn(marks, 'skipped', name).map((mark) => (
            <span key={mark.id} class="mishap skipped" data-subject={`skipped ${name}`}>
              <SkipForward /> Repeat skipped
            </span>
          ))}
        </div>
        <div class="in-broker" data-subject={`broker ${name}`}>
          {state !== 'open' && (
            <span class="blockage">
              {state === 'cut' ? <Scissors /> : <OctagonX />} {state}
            </span>
          )}
          {inBroker && <Flight key={inBroker.first} range={inBroker} queue={queue} />}
          {marksOn(marks, 'misdelivered', name).map(({ id, range, how }) => (
            <span key={id} class="mishap">
              {range.first > 0 && numbers(range)} {misdeliveryWords[how]}
            </span>
          ))}
        </div>
        {next && <span class={`lane-words tag ${toneOf(next)}`}>{messageTitle(next)}</span>}
        <div class="nq" data-subject={`NQ ${name}`}>
          {marksOn(marks, 'applied', name).map(({ id }) => (
            <i key={id} class="glow" />
          ))}
          <span>
            <small>
              <Term name="nq">NQ</Term>
            </small>{' '}
            <b>{formatCount(nq)}</b>
          </span>
        </div>
      </div>
      <ul class="queue-faults">
        {misdeliveries.map(({ type, rate }) => (
          <li key={type} class="tag warn">
            {percent(rate)} {misdeliveryWords[type]}
          </li>
        ))}
        {skipped > 0 && <li class="tag quiet skips">{formatCount(skipped)} skipped</li>}
      </ul>
    </div>
  );
}

function Outbox({ queue }: { readonly queue: PicturedQueue }): JSX.Element {
  const backlog = queue.head - queue.nq;
  const first = queue.messages.find(({ seq }) => seq === queue.nq + 1);
  const place = queue.inMemory && backlog <= 0 ? 'unsaved' : 'saved';
  return (
    <div
      class={`outbox ${place} ${backlog > 0 || queue.inMemory?.length ? '' : 'empty'}`}
      data-subject={`outbox ${queue.name}`}
    >
      <Term name={place === 'saved' ? 'outbox' : 'memory'} />
      {queue.inMemory?.map((message) => (
        <Chip key={message.kind} message={message} />
      ))}
      {backlog > 0 && <Chip message={first} span={{ first: queue.nq + 1, last: queue.nq + 1 }} />}
      {backlog > 1 && <span class="more">+{formatCount(backlog - 1)}</span>}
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
  const message = [...range.messages, ...queue.messages].find(({ seq }) => seq === range.first);
  return (
    <Chip class={`flight ${travelMs ? 'delivered' : 'sent'}`} span={range} message={message} travelMs={travelMs} />
  );
}

interface ChipProps {
  readonly class?: string;
  /** The first message, if it is known. */
  readonly message: MessageView | undefined;
  /** A message that was never in an outbox has no number, which is given as 0. */
  readonly span?: Omit<Span, 'queue'>;
  readonly travelMs?: number | undefined;
}

export function Chip({ class: kind = '', message, span, travelMs = 0 }: ChipProps): JSX.Element {
  const words = message && `${messageTitle(message)}${span && span.last > span.first ? ', …' : ''}`;
  return (
    <span class={`chip ${kind} ${toneOf(message)}`} style={{ '--travel': `${travelMs}ms` }}>
      {span?.first ? <b>{numbers(span)}</b> : null}{' '}
      <span class={span?.first ? 'contents' : ''}>
        {words === 'receipt' && !kind ? <Term name="receipt" /> : words}
      </span>
    </span>
  );
}

function toneOf(message: MessageView | undefined): string {
  if (message?.kind === 'debit' || message?.kind === 'debit-if-funded') return 'debit';
  return message?.kind === 'credit' || message?.kind === 'refund' ? 'credit' : 'plain';
}

import type { JSX } from 'preact';
import type { QueuePosition, TimelineView } from '../../../shared/api/timeline.ts';
import { formatCount, formatDuration } from '../../../shared/report/figures.ts';
import { queueTitle } from '../../../shared/report/wording.ts';

/** One lifeline for each bank, one box for each local transaction, and an arrow for the message that caused it. */
export function SequenceDiagram({
  timeline: { steps, waiting },
}: {
  readonly timeline: Pick<TimelineView, 'steps' | 'waiting'>;
}): JSX.Element {
  const [hub = '', firstPeer, ...otherPeers] = new Set([...steps, ...waiting].map(({ node }) => node));
  const nodes = firstPeer === undefined ? [hub] : [firstPeer, hub, ...otherPeers];
  const startMs = Date.parse(steps[0]?.at ?? '');

  const arrow = (message: QueuePosition, to: string, pending: boolean): JSX.Element | null => {
    const sender = steps.find(({ enqueued }) =>
      enqueued.some(({ queue, seq }) => queue === message.queue && seq === message.seq),
    );
    const [start, end] = [nodes.indexOf(sender?.node ?? to), nodes.indexOf(to)];
    if (start === end) return null;
    // Each node has two columns, with its lifeline between them.
    const gridColumn = `${2 * Math.min(start, end) + 2} / ${2 * Math.max(start, end) + 2}`;
    return (
      <p class={`arrow ${end < start ? 'leftward' : ''} ${pending ? 'pending' : ''}`} style={{ gridColumn }}>
        <span>
          {queueTitle(message.queue)} #{formatCount(message.seq)} {message.kind.replaceAll('-', ' ')}
          {pending && ', waiting'}
        </span>
      </p>
    );
  };

  return (
    <ol class="sequence" style={{ '--nodes': nodes.length }}>
      <li aria-hidden="true">
        {nodes.map((node) => (
          <b key={node} class="lifeline">
            {node}
          </b>
        ))}
      </li>
      {steps.map(({ node, at, description, processed, alsoProcessed = [] }, index) => (
        <li key={index}>
          {[processed ?? [], alsoProcessed].flat().map((message) => arrow(message, node, false))}
          <p class="commit" style={{ gridColumn: `${2 * nodes.indexOf(node) + 1} / span 2` }}>
            {description} <small>+{formatDuration(Math.max(0, Date.parse(at) - startMs))}</small>
          </p>
        </li>
      ))}
      {waiting.map((message) => (
        <li key={`${message.queue} ${message.seq}`}>{arrow(message, message.node, true)}</li>
      ))}
    </ol>
  );
}

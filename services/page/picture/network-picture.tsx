import type { ComponentChildren, JSX } from 'preact';
import type { Picture, PicturedNode, PicturedQueue } from '../../../shared/api/live.ts';
import type { Mark } from './marks.ts';
import { NodeCard } from './node-card.tsx';
import { QueueRow } from './queue-row.tsx';

/** With more peers than this, they stand on both sides of the clearing bank. */
const maxPeersOnOneSide = 5;

export function isCrowded({ nodes }: Picture): boolean {
  return nodes.length - 1 > maxPeersOnOneSide;
}

interface NetworkPictureProps {
  readonly picture: Picture;
  readonly marks: readonly Mark[];
  /** Accounts to show in place of the first few. */
  readonly spotlight?: readonly string[] | undefined;
  readonly nodeControls?: (node: PicturedNode) => ComponentChildren;
  readonly queueControls?: (queue: PicturedQueue) => ComponentChildren;
}

/** Draws what it is given and keeps no state, so a live network and a replayed trace look alike. */
export function NetworkPicture({
  picture,
  marks,
  spotlight,
  nodeControls,
  queueControls,
}: NetworkPictureProps): JSX.Element | null {
  const hub = picture.nodes.find(({ role }) => role === 'clearing');
  if (!hub) return null;
  const peers = picture.nodes.filter((node) => node !== hub);
  const crowded = isCrowded(picture);
  const leftCount = crowded ? Math.floor(peers.length / 2) : 0;

  const spoke = (peer: PicturedNode): JSX.Element => (
    <div class="spoke" key={peer.id}>
      <div class="lanes">
        {picture.queues
          .filter(({ from, to }) => from === peer.id || to === peer.id)
          .map((queue) => (
            <QueueRow
              key={queue.name}
              queue={queue}
              outward={queue.to === peer.id}
              cut={peer.cut || hub.cut}
              marks={marks}
            >
              {queueControls?.(queue)}
            </QueueRow>
          ))}
      </div>
      <NodeCard node={peer} marks={marks} spotlight={spotlight}>
        {nodeControls?.(peer)}
      </NodeCard>
    </div>
  );
  const side = (name: string, nodes: readonly PicturedNode[]): JSX.Element => (
    <div class={`side ${name}`}>
      <div class="broker" data-up={picture.brokerUp}>
        <p>
          <b>{picture.brokerUp ? 'Broker' : 'Broker is down'}</b>
          <span>{picture.brokerUp ? 'may lose, repeat or reorder' : 'messages wait in their outboxes'}</span>
        </p>
      </div>
      {nodes.map(spoke)}
    </div>
  );

  return (
    <div class="picture-frame">
      <div class={crowded ? 'picture crowded' : 'picture'}>
        <NodeCard node={hub} marks={marks} spotlight={spotlight}>
          {nodeControls?.(hub)}
        </NodeCard>
        {crowded && side('left', peers.slice(0, leftCount))}
        {side('right', peers.slice(leftCount))}
      </div>
      {[...new Set(picture.queues.map(({ halted }) => halted))].filter(Boolean).map((reason) => (
        <p key={reason} class="notice bad">
          <b>
            Halted: {picture.queues.flatMap(({ name, halted }) => (halted === reason ? [name] : [])).join(' and ')}.
          </b>{' '}
          {reason}
        </p>
      ))}
    </div>
  );
}

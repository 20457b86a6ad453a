import type { ComponentChildren, JSX } from 'preact';
import type { Judgement, Picture, PicturedNode, PicturedQueue } from '../../../shared/api/live.ts';
import { queueTitle } from '../../../shared/report/wording.ts';
import { Term } from '../controls/term.tsx';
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
  readonly due?: Judgement['due'];
  readonly nodeControls?: (node: PicturedNode) => ComponentChildren;
  readonly queueControls?: (queue: PicturedQueue) => ComponentChildren;
}

/** Draws what it is given and keeps no state, so a live network and a replayed trace look alike. */
export function NetworkPicture({
  picture,
  marks,
  spotlight,
  due,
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
      <NodeCard node={peer} due={due} marks={marks} spotlight={spotlight}>
        {nodeControls?.(peer)}
      </NodeCard>
    </div>
  );
  const side = (name: string, nodes: readonly PicturedNode[]): JSX.Element => (
    <div class={`side ${name}`}>
      <div class="broker" data-up={picture.brokerUp}>
        <p>
          <b>
            <Term name="broker">{picture.brokerUp ? 'Broker' : 'Broker is down'}</Term>
          </b>
        </p>
      </div>
      {nodes.map(spoke)}
    </div>
  );

  return (
    <div class="picture-frame">
      <div class={`picture ${crowded ? 'crowded' : peers.length <= 2 ? 'few' : ''}`}>
        <NodeCard node={hub} due={due} marks={marks} spotlight={spotlight}>
          {nodeControls?.(hub)}
        </NodeCard>
        {crowded && side('left', peers.slice(0, leftCount))}
        {side('right', peers.slice(leftCount))}
      </div>
      {[...new Set(picture.queues.map(({ halted }) => halted))].filter(Boolean).map((reason) => (
        <p key={reason} class="notice bad">
          <b>
            Halted:{' '}
            {picture.queues.flatMap(({ name, halted }) => (halted === reason ? [queueTitle(name)] : [])).join(' and ')}.
          </b>{' '}
          {reason}
        </p>
      ))}
    </div>
  );
}

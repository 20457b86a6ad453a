import { steadyNowMs } from '../client/steady-now.ts';
import type { Pace } from '../control/pace.ts';
import { UsageError } from '../model/errors.ts';
import { limits } from '../model/limits.ts';
import { type NodeId, nodesOf } from '../model/network.ts';
import type { NetworkEvent, Span } from '../report/events.ts';
import { queueLabel } from '../report/views.ts';
import { SerialQueues } from '../runtime/serial-queues.ts';
import type { LiveNetwork, NetworkReading } from './live-network.ts';
import { sleep } from './sleep.ts';

const departure = { withinMs: 2_000, lookEveryMs: 50 };

interface Held extends Span {
  readonly from: NodeId;
  readonly to: NodeId;
}

/** Holds deliveries back for the page: sets the whole network's pace, and lets one range through at a time. */
export class PaceControl {
  pace: Pace = 'normal';
  readonly #network: LiveNetwork;
  readonly #steps = new SerialQueues();
  /** The queues that have had messages enqueued since they last moved, in the order of the first of those. */
  readonly #turns = new Set<string>();
  #held: readonly Held[] = [];

  constructor(network: LiveNetwork) {
    this.#network = network;
  }

  /** The ranges that could be delivered now, with the one that has waited longest first. */
  get held(): readonly Span[] {
    return this.pace === 'step' ? this.#held.map(({ queue, first, last }) => ({ queue, first, last })) : [];
  }

  /** A node that is out of reach must not keep the others at the old pace. It returns to real time by itself. */
  async setPace(pace: Pace): Promise<void> {
    this.pace = pace;
    const network = this.#network;
    await Promise.allSettled(nodesOf(network.definition).map((node) => network.steer(node, { type: 'pace', pace })));
  }

  hear(event: NetworkEvent): void {
    if (event.type === 'sent') this.#turns.delete(event.range.queue);
    if (event.type !== 'committed') return;
    const ownList = queueLabel(this.#network.definition, event.node, event.node);
    if (event.applied.some(({ queue }) => queue === ownList)) this.#turns.delete(ownList);
    for (const { queue } of event.enqueued) this.#turns.add(queue);
  }

  see({ picture, senders, ownList }: NetworkReading): void {
    const { definition } = this.#network;
    const { clearing } = definition;
    const held = (from: NodeId, to: NodeId, after: number, last: number): Held[] =>
      last > after ? [{ queue: queueLabel(definition, from, to), from, to, first: after + 1, last }] : [];
    const sendable = picture.queues.flatMap(({ from, to, head }) => {
      const sender = senders.find((candidate) => candidate.from === from && candidate.to === to);
      const hasRoom = sender?.state === 'streaming' && sender.rangesInFlight < limits.maxRangesInFlight;
      return hasRoom ? held(from, to, sender.sent, head) : [];
    });
    const releasing = picture.nodes.some(({ id, state }) => id === clearing && state === 'running');
    // A queue that is not in `#turns` holds messages that are being resent, or that were enqueued before the page
    // opened. Those are the oldest, so they go first.
    const turns = [...this.#turns];
    this.#held = [...sendable, ...(releasing ? held(clearing, clearing, ownList.nq, ownList.head) : [])].sort(
      (one, other) => turns.indexOf(one.queue) - turns.indexOf(other.queue),
    );
  }

  /** Lets the named queue go, or else the first that is held. It ends when that has gone, so two presses are two steps. */
  step(queue?: string): Promise<void> {
    return this.#steps.run('step', async () => {
      if (this.pace !== 'step') throw new UsageError('Single steps need the pace "step".');
      await this.#look();
      const next = this.#held.find((held) => held.queue === (queue ?? held.queue));
      if (!next) return;
      const isStillHeld = (): boolean =>
        this.#held.some((held) => held.queue === next.queue && held.first === next.first);
      await this.#network.steer(next.from, { type: 'let-through', peer: next.to });
      for (
        const untilMs = steadyNowMs() + departure.withinMs;
        isStillHeld() && steadyNowMs() < untilMs;
        await this.#look()
      ) {
        await sleep(departure.lookEveryMs);
      }
    });
  }

  async #look(): Promise<void> {
    this.see(await this.#network.read({ busy: true, stepping: true }));
  }
}

import type { QueueState } from '../../../shared/api/state.ts';
import { type NodeId, nodesOf } from '../../../shared/model/network.ts';
import type { Pace } from '../../../shared/model/pace.ts';
import { Refusal } from '../../../shared/model/refusal.ts';
import { readLinks } from '../../../shared/runtime/postgres/overview.ts';
import type { ConsoleContext } from '../context.ts';

/** Each queue's age is read at its own moment. A debit and its credit still go in the order of their queues. */
const sameAgeWithinMs = 250;

/** Holds deliveries back for the page: sets the whole network's pace, and lets one range through at a time. */
export class PaceControl {
  pace: Pace = 'normal';
  readonly #context: ConsoleContext;

  constructor(context: ConsoleContext) {
    this.#context = context;
  }

  async setPace(pace: Pace): Promise<void> {
    this.pace = pace;
    const { control } = this.#context;
    await Promise.all(nodesOf(control.definition).map((node) => control.steer(node, { type: 'pace', pace })));
  }

  /** Lets the named queue send what waits in its outbox, or else the one that has waited longest. */
  async step(queueName?: string): Promise<void> {
    const { control, databases, state } = this.#context;
    const { clearing } = control.definition;
    if (this.pace !== 'step') throw new Refusal('Single steps need the pace "step".');
    const { nodes, queues } = await state.read();

    const toItself = (await databases.read(clearing, ({ query }) => readLinks(query))).find(
      ({ peer }) => peer === clearing,
    );
    const running = (id: NodeId): boolean => nodes.some((node) => node.id === id && node.up);
    if (queueName === undefined && running(clearing) && toItself && toItself.head > toItself.nq) {
      return control.steer(clearing, { type: 'let-through', peer: clearing });
    }

    const oldestMs = Math.max(...queues.map(({ backlogAgeMs }) => backlogAgeMs));
    const youth = ({ backlogAgeMs }: QueueState): number => Math.floor((oldestMs - backlogAgeMs) / sameAgeWithinMs);
    const waiting = queues
      .filter(({ name, backlog }) => backlog > 0 && name === (queueName ?? name))
      .sort((one, other) => youth(one) - youth(other));
    for (const { from, to, head, sender } of waiting) {
      if (sender === 'streaming' && (await this.#sent(from, to)) < head) {
        return control.steer(from, { type: 'let-through', peer: to });
      }
    }
    throw new Refusal(
      waiting.length === 0
        ? 'No message is waiting. Send a transfer first.'
        : 'Every waiting message is already on its way, or its sender cannot send it now.',
    );
  }

  /** How far a sender has handed its queue to the broker. */
  async #sent(from: NodeId, to: NodeId): Promise<number> {
    const { control, nodes } = this.#context;
    const process = (await control.nodes()).find(({ id }) => id === from);
    const report = process && !process.faults.cut ? await nodes.report(process) : undefined;
    return report?.senders.find(({ peer }) => peer === to)?.sent ?? Number.POSITIVE_INFINITY;
  }
}

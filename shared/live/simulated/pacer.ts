import { backgroundTaskHoldMs, type Pace, travelMs } from '../../control/pace.ts';
import type { NodeId } from '../../model/network.ts';
import { carriesMessages } from '../../model/packets.ts';
import type { Job, Worker } from '../../sim/worker.ts';

interface Hold {
  readonly sinceMs: number;
  over: boolean;
}

/** Slow motion and single steps in virtual time. As on a real node, it holds back the background task and not the packet. */
export class SimulatedPacer {
  #pace: Pace = 'normal';
  #paceSetAtMs = 0;
  readonly #nowMs: () => number;
  readonly #holds = new WeakMap<Job, Hold>();
  /** The latest hold of each queue, by its two ends. */
  readonly #atQueue = new Map<string, Hold>();

  constructor(nowMs: () => number) {
    this.#nowMs = nowMs;
  }

  get pace(): Pace {
    return this.#pace;
  }

  set pace(pace: Pace) {
    if (pace !== this.#pace) [this.#pace, this.#paceSetAtMs] = [pace, this.#nowMs()];
  }

  letThrough(node: NodeId, peer: NodeId): void {
    const hold = this.#atQueue.get(`${node} ${peer}`);
    if (hold) hold.over = true;
  }

  /** A job is held only before its first effect. */
  holdsBack(worker: Worker, job: Job): boolean {
    const hold = this.#holds.get(job) ?? this.#begin(worker, job);
    hold.over ||= this.#nowMs() >= this.#endOf(hold, worker, job);
    return !hold.over;
  }

  #begin({ simulatedNode, memory }: Worker, job: Job): Hold {
    const { task } = job;
    const hold = { sinceMs: this.#nowMs(), over: this.#pace === 'normal' };
    this.#holds.set(job, hold);
    if (task.type !== 'relay' && task.type !== 'release') return hold;
    const peer = task.type === 'relay' ? task.peer : simulatedNode.id;
    const { head, nq } = simulatedNode.store.link(peer);
    // A task with nothing to send is not held, because it would also block the answers and probes that wait behind it.
    hold.over ||= head <= (memory.senders.get(peer)?.sent ?? nq);
    this.#atQueue.set(`${simulatedNode.id} ${peer}`, hold);
    return hold;
  }

  #endOf({ sinceMs }: Hold, { simulatedNode }: Worker, { task }: Job): number {
    if (task.type === 'packet') return carriesMessages(task.packet) ? sinceMs + travelMs : 0;
    if (task.type === 'relay' && simulatedNode.cut) return 0;
    return Math.max(sinceMs, this.#paceSetAtMs) + backgroundTaskHoldMs(task.type, this.#pace, simulatedNode.cut);
  }
}

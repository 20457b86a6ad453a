import { limits } from '../model/limits.ts';
import type { NodeId } from '../model/network.ts';
import { carriesMessages, type Packet } from '../model/packets.ts';
import { type Chore, choreKey } from '../model/tasks.ts';

/** A range this long shows that the queue is busy. */
const busyRangeMessages = 8;
/** A range costs both ends a job and a commit however short it is, so a busy queue gathers between them. */
const gatherMs = 25;

type Run = (chore: Chore, started: () => void) => Promise<void>;

/** Decides when a node's chores start: keeps their timers, and merges repeats. */
export class Chores {
  readonly #run: Run;
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #waiting = new Set<string>();
  readonly #gatherUntilMs = new Map<NodeId, number>();
  #stopped = false;

  constructor(run: Run) {
    this.#run = run;
  }

  schedule(chore: Chore, afterMs: number): void {
    if (this.#stopped) return;
    const key = choreKey(chore);
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    const gatherUntilMs = chore.type === 'relay' ? (this.#gatherUntilMs.get(chore.peer) ?? 0) : 0;
    const delayMs = Math.max(afterMs, gatherUntilMs - performance.now());
    if (delayMs < 1) this.#start(chore, key);
    else
      this.#timers.set(
        key,
        setTimeout(() => this.#start(chore, key), delayMs),
      );
  }

  /** Leaves a timer that is already set, so that asking often cannot put the chore off for ever. */
  scheduleOnce(chore: Chore, afterMs: number): void {
    if (!this.#timers.has(choreKey(chore))) this.schedule(chore, afterMs);
  }

  noteSent(packet: Packet): void {
    if (!carriesMessages(packet)) return;
    const { length } = packet.messages;
    const gather = length >= busyRangeMessages && length < limits.maxRangeMessages / 2;
    this.#gatherUntilMs.set(packet.to, gather ? performance.now() + gatherMs : 0);
  }

  stop(): void {
    this.#stopped = true;
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }

  #start(chore: Chore, key: string): void {
    this.#timers.delete(key);
    if (this.#waiting.has(key)) return;
    this.#waiting.add(key);
    // The interpreter has logged a failure and arranged its recovery.
    this.#run(chore, () => this.#waiting.delete(key)).catch(() => {});
  }
}

import { limits } from '../model/limits.ts';
import type { NodeId } from '../model/network.ts';
import { carriesMessages, type Packet } from '../model/packets.ts';
import { type BackgroundTask, backgroundTaskKey } from '../model/tasks.ts';

// Every range (batch of messages) costs a job and a commit, however small it is. So after a range of at least this many
// messages, the sender waits for more to gather: a millisecond for each message that no caller is waiting for.
const busyRangeMessages = 8;
const maxGatherMs = 200;

type RunTask = (backgroundTask: BackgroundTask, started: () => void) => Promise<void>;

/** Decides when a node's background tasks start: keeps their timers, and merges repeats. */
export class BackgroundTasks {
  readonly #run: RunTask;
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #waiting = new Set<string>();
  readonly #waitingCallers: () => number;
  readonly #lastRanges = new Map<NodeId, { atMs: number; messages: number }>();
  #stopped = false;

  constructor(run: RunTask, waitingCallers: () => number) {
    this.#run = run;
    this.#waitingCallers = waitingCallers;
  }

  schedule(backgroundTask: BackgroundTask, afterMs: number): void {
    if (this.#stopped) return;
    const key = backgroundTaskKey(backgroundTask);
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    const delayMs = Math.max(afterMs, backgroundTask.type === 'relay' ? this.#gatherLeftMs(backgroundTask.peer) : 0);
    if (delayMs < 1) this.#start(backgroundTask, key);
    else
      this.#timers.set(
        key,
        setTimeout(() => this.#start(backgroundTask, key), delayMs),
      );
  }

  /** Like `schedule`, but keeps a timer that is already set, so that frequent calls cannot delay the task for ever. */
  scheduleOnce(backgroundTask: BackgroundTask, afterMs: number): void {
    if (!this.#timers.has(backgroundTaskKey(backgroundTask))) this.schedule(backgroundTask, afterMs);
  }

  noteSent(packet: Packet): void {
    if (!carriesMessages(packet)) return;
    this.#lastRanges.set(packet.to, { atMs: performance.now(), messages: packet.messages.length });
  }

  stop(): void {
    this.#stopped = true;
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }

  #gatherLeftMs(peer: NodeId): number {
    const last = this.#lastRanges.get(peer);
    if (!last || last.messages < busyRangeMessages || last.messages >= limits.maxRangeMessages / 2) return 0;
    return last.atMs + Math.min(maxGatherMs, last.messages - this.#waitingCallers()) - performance.now();
  }

  #start(backgroundTask: BackgroundTask, key: string): void {
    this.#timers.delete(key);
    if (this.#waiting.has(key)) return;
    this.#waiting.add(key);
    // The error can be ignored here, because the interpreter has already logged it and scheduled recovery.
    this.#run(backgroundTask, () => this.#waiting.delete(key)).catch(() => {});
  }
}

import { setImmediate as nextTurn } from 'node:timers/promises';
import { Unavailable } from '../model/errors.ts';
import { limits } from '../model/limits.ts';

interface WaitingCaller<Request, Outcome> {
  readonly requests: readonly Request[];
  readonly outcomes: Outcome[];
  readonly resolve: (outcomes: Outcome[]) => void;
  readonly reject: (error: unknown) => void;
}

type RunGroup<Request, Outcome> = (requests: Request[], reply: (outcomes: readonly Outcome[]) => void) => Promise<void>;

/** A group of this many requests is committed without waiting for more. */
const largeGroup = 500;

/**
 * Requests that arrive while one group is being committed form the next. There is no timer:
 * a lone request goes at once, and groups grow with the load.
 */
export class GroupCommit<Request, Outcome> {
  readonly #runGroup: RunGroup<Request, Outcome>;
  readonly #spareTime: () => Promise<unknown>;
  readonly #waiting: WaitingCaller<Request, Outcome>[] = [];
  #waitingRequests = 0;
  #running = false;

  /** Callers are answered once `spareTime` resolves, so that answering them does not delay the next transaction. */
  constructor(runGroup: RunGroup<Request, Outcome>, spareTime: () => Promise<unknown> = nextTurn) {
    this.#runGroup = runGroup;
    this.#spareTime = spareTime;
  }

  /** Throws if there is no room, so that a caller can be turned away before its body is read. */
  checkRoom(): void {
    if (this.#waitingRequests >= limits.maxWaitingRequests || this.#waiting.length >= limits.maxWaitingCalls) {
      throw new Unavailable('Too many requests are waiting. This one was not accepted: send it again.');
    }
  }

  async call(requests: readonly Request[]): Promise<Outcome[]> {
    if (requests.length === 0) return [];
    this.checkRoom();
    return new Promise((resolve, reject) => {
      this.#waiting.push({ requests, outcomes: [], resolve, reject });
      this.#waitingRequests += requests.length;
      if (!this.#running) void this.#runGroups();
    });
  }

  async #runGroups(): Promise<void> {
    this.#running = true;
    await this.#gather();
    while (this.#waiting.length > 0) {
      await this.#run(this.#takeGroup());
      if (this.#waitingRequests < largeGroup) await this.#gather();
    }
    this.#running = false;
  }

  /** Lets the last group be answered, and then waits as long as each turn of the event loop brings more requests. */
  async #gather(): Promise<void> {
    await this.#spareTime();
    let before: number;
    do {
      before = this.#waitingRequests;
      await nextTurn();
    } while (this.#waitingRequests > before && this.#waitingRequests < largeGroup);
  }

  #takeGroup(): WaitingCaller<Request, Outcome>[] {
    let size = 0;
    let callers = 0;
    for (const { requests } of this.#waiting) {
      if (callers > 0 && size + requests.length > limits.maxGroupRequests) break;
      size += requests.length;
      callers += 1;
    }
    this.#waitingRequests -= size;
    return this.#waiting.splice(0, callers);
  }

  async #run(group: WaitingCaller<Request, Outcome>[]): Promise<void> {
    let answered = 0;
    const reply = (outcomes: readonly Outcome[]): void => {
      for (const outcome of outcomes) {
        const caller = group[answered];
        if (caller && caller.outcomes.push(outcome) === caller.requests.length) {
          void this.#spareTime().then(() => caller.resolve(caller.outcomes));
          answered += 1;
        }
      }
    };
    try {
      await this.#runGroup(([] as Request[]).concat(...group.map((caller) => caller.requests)), reply);
      if (answered < group.length) throw new Error('The handler ended without answering every request');
    } catch (error) {
      const unanswered = group.slice(answered);
      if (unanswered.length <= 1 || error instanceof Unavailable) {
        for (const caller of unanswered) caller.reject(error);
        return;
      }
      // One bad request may have failed the whole group. The group is split in half and tried again until that request
      // is alone, which is safe because requests are idempotent.
      for (const { outcomes } of unanswered) outcomes.length = 0;
      await this.#run(unanswered.splice(0, unanswered.length / 2));
      await this.#run(unanswered);
    }
  }
}

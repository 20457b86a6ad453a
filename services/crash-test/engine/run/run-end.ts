import type { CheckedCrashTest } from '../../definition/definition.ts';
import type { FaultInjector } from './fault-injector.ts';
import { isStep, type Journal, type JournalEntry } from './journal.ts';
import type { Mismatch, RunPlan } from './run-plan.ts';
import type { WorkFeed } from './work-feed.ts';

/** Somebody else's queue recovers in its own time. */
export function timeoutOf(test: CheckedCrashTest): number {
  return test.timeoutMs ?? (sends(test) ? 15_000 : 10_000);
}

export const hastyTimeoutMs = 600;
/** Work that is seen to be unfinished may be waiting for a lease, and those are often of 30 s. */
const unfinishedTimeoutMs = 35_000;
/** How long work that keeps failing is retried, where nothing is at stake. */
const stuckTimeoutMs = 2_500;

const secondPollerMs = 150;

const sends = ({ work }: CheckedCrashTest): boolean => work.some(({ kind }) => kind === 'send');

/** How long a run waits. Too little makes slow look lost, or misses a repeat that was on its way. */
export class Patience {
  readonly #test: CheckedCrashTest;
  readonly #plan: RunPlan;
  readonly #journal: Journal;
  readonly #feed: WorkFeed;
  readonly #injector: FaultInjector;
  readonly #timeoutMs: number;
  /** Enough for whatever a clean run does unprompted. */
  readonly #briefMs: number;

  constructor(test: CheckedCrashTest, plan: RunPlan, journal: Journal, feed: WorkFeed, injector: FaultInjector) {
    this.#test = test;
    this.#plan = plan;
    this.#journal = journal;
    this.#feed = feed;
    this.#injector = injector;
    this.#timeoutMs = timeoutOf(test);
    this.#briefMs = Math.min(this.#timeoutMs, hastyTimeoutMs + 2 * plan.profile.gapMs);
  }

  /** Work that is found by polling may lie in wait until each such poll has come back empty. */
  get pollsFoundNothing(): boolean {
    const { profile } = this.#plan;
    const awaited = new Set(profile.pollsForWork);
    const { entries, noProgressMs } = this.#journal;
    for (let index = entries.length - 1; index >= 0 && awaited.size > 0; index--) {
      const entry = entries[index] as JournalEntry;
      if (!isStep(entry) || (entry.durable && profile.isStep(entry))) break;
      if (!entry.found) awaited.delete(entry.name);
    }
    return awaited.size === 0 || noProgressMs >= this.#briefMs;
  }

  /** Two loops may poll in the same words, so one empty answer does not say that the other has had its turn. */
  get everyPollerHasLooked(): boolean {
    const { calmMs, noProgressMs } = this.#journal;
    return this.#plan.profile.pollsForWork.size === 0 || calmMs >= secondPollerMs || noProgressMs >= this.#briefMs;
  }

  /** Right data may be only a fixture on the way: while an acknowledgement is owed, its message may come again. */
  get keepsWatching(): boolean {
    const { profile, keepsWatching } = this.#plan;
    const { noProgressMs, steps } = this.#journal;
    const owed = new Map(profile.effects);
    for (const { name, durable } of steps) if (durable) owed.set(name, (owed.get(name) ?? 0) - 1);
    const owesEffects = [...owed.values()].some((count) => count > 0);
    if (keepsWatching) return keepsWatching(noProgressMs, owesEffects);
    if (this.#feed.state === 'stuck') return noProgressMs < stuckTimeoutMs;
    if (this.#injector.done && !owesEffects) return false;
    return noProgressMs < (sends(this.#test) && this.#injector.injected.length > 0 ? this.#timeoutMs : this.#briefMs);
  }

  /** How long the run may be still before it ends, however things stand. */
  limitMs(isRight: boolean, mismatch: Mismatch | undefined): number {
    const { quick, points, profile } = this.#plan;
    const { state } = this.#feed;
    if (this.#injector.holding) return unfinishedTimeoutMs + this.#timeoutMs;
    if (isRight) return this.#timeoutMs + profile.pauseMs;
    if (quick || (state === 'done' && mismatch?.twice)) return this.#briefMs;
    if (state === 'stuck' && points.length === 0) return Math.min(this.#timeoutMs, stuckTimeoutMs);
    return state === 'done' ? this.#timeoutMs : (this.#test.timeoutMs ?? unfinishedTimeoutMs);
  }
}

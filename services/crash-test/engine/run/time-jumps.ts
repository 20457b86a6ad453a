import { formatDuration } from '../../../../shared/report/figures.ts';
import type { RunContext } from './worker-processes.ts';

/**
 * Real leases last about a minute, a quarter of an hour or some hours. Time passes in these growing jumps, and only as far
 * as it must, because a longer jump also ends things that are meant to last, such as an idempotency key.
 */
export const jumpSizesMs: readonly number[] = [70_000, 16 * 60_000, 4 * 3_600_000];

/** How much time may pass in one run, at most. It is less than a day, so that no daily job comes due. */
export const longestHorizonMs = 23 * 3_600_000;

export interface TimeRules {
  /** How much time may pass in all. More would make this worker do something new, as a scheduler does each hour. */
  readonly horizonMs: number;
  /** Stored times that do not come from a clock, and must not be moved. */
  readonly fixedTimesMs: readonly number[];
}

/** Lets time pass in a run without waiting, by having the stores move back the times that the run has written. */
export class TimeJumps {
  readonly madeMs: number[] = [];
  /** Each failed attempt uses up time, so an outage gets only half of it. A lease can then still run out afterwards. */
  isInOutage = false;
  readonly #rules: TimeRules;
  readonly #context: RunContext;
  readonly #runScheduledWork: () => boolean;
  #size = 0;
  /** How many lasting effects there had been when a jump last found nothing to move. */
  #inVainAtEffects = -1;

  /** `runScheduledWork` starts the workers that have done their work and ended, and says whether there were any. */
  constructor(rules: TimeRules, context: RunContext, runScheduledWork: () => boolean) {
    this.#rules = rules;
    this.#context = context;
    this.#runScheduledWork = runScheduledWork;
  }

  get canJump(): boolean {
    return this.#nextMs > 0 && this.#context.journal.effects !== this.#inVainAtEffects;
  }

  /** Resolves to whether that changed anything. */
  async jump(byMs = this.#nextMs): Promise<boolean> {
    const { data, journal } = this.#context;
    const { effects } = journal;
    const moved = await data.each((session) => session.passTime?.(byMs, this.#rules.fixedTimesMs));
    if (!this.#runScheduledWork() && !moved.includes(true)) {
      this.#inVainAtEffects = effects;
      return false;
    }
    this.madeMs.push(byMs);
    this.#size++;
    journal.note('repair', '', `time passes: ${formatDuration(byMs).replace('.0 ', ' ')}`);
    journal.retryAll();
    journal.progress();
    journal.clock.sawInput();
    return true;
  }

  /** Makes the next jump as long as the last, which was enough to bring on another attempt. */
  repeatSize(): void {
    this.#size = Math.max(0, this.#size - 1);
  }

  startSmallAgain(): void {
    this.#size = 0;
  }

  get #nextMs(): number {
    const horizonMs = this.#rules.horizonMs / (this.isInOutage ? 2 : 1);
    const leftMs = this.madeMs.reduce((left, jumpMs) => left - jumpMs, horizonMs);
    return Math.min(jumpSizesMs[this.#size] ?? 0, leftMs);
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../../../../shared/report/figures.ts';
import type { Journal, Remark } from './journal.ts';
import type { WorkerProcess, WorkerProcesses } from './worker-processes.ts';

/** How far the workers' clocks may be fast-forwarded. The first of these that changes nothing after a clean run is used. */
export const fastForwardsMs = [61 * 60_000, 16 * 60_000, 6 * 60_000] as const;

/**
 * One leap would not do: some workers sweep in every hundredth round of a loop, and some schedulers drop a task whose
 * exact second they have missed. So the clocks go in steps, which end on whole seconds and where a long timer is due.
 */
const stepsMs = { short: 1_000, long: 10_000, longFrom: 10 * 60_000 };
/** A worker that is never idle still gets its next step after this long. */
const longestStepMs = 100;
/** How long the steps go on before the run has its turn to look at the data. */
const turnMs = 80;

/** Makes the timers in the workers' memory come due, such as that of a sweep which runs every five minutes. */
export class FastForward {
  /** How far the clocks have been moved in this run. */
  totalMs = 0;
  readonly #journal: Journal;
  readonly #workers: WorkerProcesses;
  #untilLongTimerMs = Number.POSITIVE_INFINITY;
  #isDateAhead = false;
  #effectsAtStart: number | undefined;
  #lastRemark: { readonly remark: Remark; readonly fromMs: number; readonly effects: number } | undefined;

  constructor(journal: Journal, workers: WorkerProcesses) {
    this.#journal = journal;
    this.#workers = workers;
  }

  /** Whether a worker has had a lasting effect since its clock was first moved. */
  get hadEffects(): boolean {
    return this.#journal.ownEffects > (this.#effectsAtStart ?? Number.POSITIVE_INFINITY);
  }

  /** Whether every program of every worker lets its clock be moved. */
  get isPossible(): boolean {
    return this.#workers.running.every(({ group, clocks }) => group.runsOnly(clocks.pids));
  }

  /**
   * Goes on for one turn, and stops sooner at `untilMs` or when a worker has a lasting effect. The clock of `stalled`
   * stands still.
   */
  async turn(untilMs: number, stalled?: WorkerProcess): Promise<void> {
    const journal = this.#journal;
    const [effects, endMs] = [journal.ownEffects, performance.now() + turnMs];
    this.#effectsAtStart ??= effects;
    const processes = this.#workers.running.filter((process) => process !== stalled);
    while (this.totalMs < untilMs && journal.ownEffects === effects && performance.now() < endMs) {
      const stepMs = this.totalMs < stepsMs.longFrom ? stepsMs.short : stepsMs.long;
      const byMs = Math.min(stepMs - ((Date.now() + this.totalMs) % stepMs), this.#untilLongTimerMs);
      this.#note(byMs);
      this.totalMs += byMs;
      this.#isDateAhead = true;
      const leftMs = await this.#skip(processes, byMs, this.totalMs);
      this.#untilLongTimerMs = Math.max(1, Math.ceil(Math.min(...leftMs)));
      await this.#untilIdle();
    }
    journal.clock.sawInput();
  }

  /** The servers' dates do not move. A worker that went on with a later one would take every new lease for expired. */
  async restoreDate(): Promise<void> {
    if (!this.#isDateAhead) return;
    this.#isDateAhead = false;
    await this.#skip(this.#workers.running, 0, 0);
  }

  async #skip(processes: readonly WorkerProcess[], byMs: number, dateAheadMs: number): Promise<number[]> {
    const message = { byMs, dateAheadMs, longMs: stepsMs.long };
    return (await Promise.all(processes.map(({ clocks }) => clocks.skip(message)))).flat();
  }

  /** Time must not be skipped while a worker waits for an answer, or its time-outs would fire. */
  async #untilIdle(): Promise<void> {
    const endMs = performance.now() + longestStepMs;
    while ((this.#journal.inFlight > 0 || this.#workers.busy) && performance.now() < endMs) await sleep(1);
  }

  /** The report has one line for all the steps that come between two lasting effects. */
  #note(byMs: number): void {
    const { entries, ownEffects } = this.#journal;
    if (this.#lastRemark?.effects !== ownEffects) {
      this.#lastRemark = { remark: { kind: 'repair', where: '', text: '' }, fromMs: this.totalMs, effects: ownEffects };
      entries.push(this.#lastRemark.remark);
    }
    const { remark, fromMs } = this.#lastRemark;
    const text = `the worker's own clock is moved forward by ${formatDuration(this.totalMs + byMs - fromMs)}`;
    Object.assign(remark, { text });
  }
}

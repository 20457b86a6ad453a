import { type Signal, signal } from '@preact/signals';
import { labLimits } from '../../labs/lab-limits.ts';
import { type LabId, solutionFile } from '../../labs/labs.ts';
import type { Submission, TestResult } from '../../labs/results.ts';
import { tooCostly } from '../../labs/simulated/engine/student-error.ts';
import type { CheckSummary, WorkerMessage } from './grader-worker.ts';
import workerUrl from './grader-worker.ts?worker&url';
import { saveScore } from './saved-work.ts';
import { builtIn } from './trusted.ts';

export interface GradingProgress {
  /** After `unfinished` there is no score. */
  readonly state: 'grading' | 'graded' | 'unfinished';
  readonly checks: readonly CheckSummary[];
  readonly problem?: string | undefined;
}

const notLoaded = 'The grader could not be downloaded. Check your connection and reload the page: your work is kept.';

/**
 * How many timer ticks may pass with no word from the grader. Ticks are counted instead of clock time, so that a laptop
 * that sleeps does not fail the student.
 */
const silentBeatsAllowed = (3 * labLimits.orderCpuMs) / 1_000;

/** One grading of one text, in a worker of its own. */
export class Grading {
  readonly source: string;
  readonly progress: Signal<GradingProgress> = signal({ state: 'grading', checks: [] });
  readonly #worker = new Worker(builtIn.createScriptURL(workerUrl), { type: 'module' });
  readonly #watchdog = setInterval(() => this.#watch(), 1_000);
  /** Undefined until the student's code has had its first turn: a slow download is not its fault. */
  #silentBeats: number | undefined;

  constructor(labId: LabId, source: string) {
    this.source = source;
    this.#worker.onmessage = ({ data }: MessageEvent<WorkerMessage>) => this.#hear(data);
    this.#worker.onerror = () => this.#end('unfinished', notLoaded);
    const tooLarge = new Blob([source]).size > labLimits.sourceBytes;
    if (tooLarge) this.#end('unfinished', `${solutionFile} is over ${labLimits.sourceBytes / 1024} KiB.`);
    else this.#worker.postMessage({ labId, source, seeds: [] } satisfies Submission);
  }

  stop(): void {
    if (this.progress.value.state === 'grading') this.#end('unfinished', 'Stopped.');
  }

  #hear(news: WorkerMessage): void {
    const { checks } = this.progress.value;
    const hasStarted = this.#silentBeats !== undefined;
    this.#silentBeats = 0;
    if (news.type === 'check') this.progress.value = { state: 'grading', checks: [...checks, news] };
    if (news.type === 'end') this.#end('graded', news.problem, news.tests);
    if (news.type === 'failure') this.#end('unfinished', hasStarted ? `The grader failed: ${news.reason}` : notLoaded);
  }

  #watch(): void {
    if (this.#silentBeats !== undefined && ++this.#silentBeats > silentBeatsAllowed) this.#end('graded', tooCostly);
  }

  /** Only the final `tests` include the checks that were not tried. Code with a problem earns nothing for any check. */
  #end(state: GradingProgress['state'], problem: string | undefined, tests?: readonly TestResult[]): void {
    this.#worker.terminate();
    clearInterval(this.#watchdog);
    const heard = this.progress.value.checks;
    const checks = tests?.map((test, index) => ({ test, trace: heard[index]?.trace })) ?? heard;
    this.progress.value = { state, problem, checks: state === 'graded' && problem ? [] : checks };
  }
}

/** Each lab's latest grading. It goes on, and keeps its results, while the student looks at something else. */
export const gradings = signal<Partial<Record<LabId, Grading>>>({});

export function startGrading(id: LabId, source: string): void {
  const earlier = gradings.value[id];
  // A second press, as in a double click, has nothing to add to the first.
  if (earlier?.progress.value.state === 'grading' && earlier.source === source) return;
  earlier?.stop();
  const grading = new Grading(id, source);
  grading.progress.subscribe(({ state, checks }) => {
    if (state === 'graded') saveScore(id, { points: checks.reduce((sum, { test }) => sum + test.score, 0), source });
  });
  gradings.value = { ...gradings.value, [id]: grading };
}

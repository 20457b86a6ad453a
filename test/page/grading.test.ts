import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { tooCostly } from '../../services/labs/simulated/engine/student-error.ts';
import { Grading } from '../../services/page/labs/grading.ts';

// The browser's watchdog, for work that the grader's own counts cannot see. The worker here does only as it is told.
vi.mock('../../services/page/labs/grader-worker.ts?worker&url', () => ({ default: 'grader.js' }));

vi.mock('../../services/page/labs/saved-work.ts', () => ({}));

let worker: StandIn;
class StandIn {
  onmessage = (_event: { data: object }) => {};
  postMessage = vi.fn();
  terminate = vi.fn();
  constructor() {
    worker = this;
  }
}

beforeEach(() => void vi.useFakeTimers().stubGlobal('Worker', StandIn));
afterEach(() => void vi.useRealTimers().unstubAllGlobals());

test('a slow download and a long grading go on, but a worker that falls silent is ended and earns nothing', () => {
  const { progress } = new Grading('relay', '');
  vi.advanceTimersByTime(60_000);
  for (let check = 0; check < 5; check++) {
    worker.onmessage({ data: { type: 'check', test: { score: 20 } } });
    vi.advanceTimersByTime(14_000);
  }
  expect([progress.value.state, progress.value.checks.length]).toEqual(['grading', 5]);
  vi.advanceTimersByTime(2_000);
  expect(progress.value).toEqual({ state: 'graded', problem: tooCostly, checks: [] });
  expect(worker.terminate).toHaveBeenCalled();
});

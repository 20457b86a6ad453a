import { expect, onTestFinished, test, vi } from 'vitest';

test('a flood of events costs the browser one timer and a few marks, which go by themselves', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { markEvents, marks } = await import('../../services/page/connection/live-marks.ts');
  const arrivals = Array.from({ length: 500 }, (_, id) => {
    const range = { queue: 'Q1', first: id, last: id, messages: [] };
    return { id, atMs: 0, type: 'received', node: 'A', range } as const;
  });
  markEvents(arrivals, 'normal', false);
  expect([vi.getTimerCount(), marks.value.map(({ id }) => id)]).toEqual([1, [497, 498, 499]]);
  vi.advanceTimersByTime(1_000);
  expect(marks.value).toEqual([]);
});

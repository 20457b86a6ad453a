import { expect, test } from 'vitest';
import { ProbeSpacing } from '../../shared/bullmq/probe-spacing.ts';

/** Of a probe each second for twelve seconds, the seconds at which one may go. */
function allowedAfter(publishesMs: number[]) {
  const spacing = new ProbeSpacing();
  for (const tookMs of publishesMs) spacing.notePublish(tookMs);
  return Array.from({ length: 12 }, (_, second) => second).filter((second) => spacing.allows('A', second * 1000));
}

test('a quick broker, or one slow publish, holds no probe back', () => {
  expect(allowedAfter([2, 2])).toHaveLength(12);
  expect(allowedAfter([2, 5000])).toHaveLength(12);
});

test('a slow broker gets fewer probes, and never none', () => {
  expect(allowedAfter([200, 200])).toEqual([0, 4, 8]);
  expect(allowedAfter([60_000, 60_000])).toEqual([0, 10]);
});

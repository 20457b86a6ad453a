import { expect, test, vi } from 'vitest';
import { Journal } from '../../services/crash-test/engine/run/journal.ts';
import { decide, RunClock } from '../../services/crash-test/engine/run/run-end.ts';
import { StepProfile } from '../../services/crash-test/engine/run/step-profile.ts';
import { longestHorizonMs, TimeJumps } from '../../services/crash-test/engine/run/time-jumps.ts';

const atRest = {
  work: 'done',
  hasMoreWork: false,
  awaitsAnswer: false,
  workersReady: true,
  isHeld: false,
  hasUncommittedWrites: false,
  pollsFoundNothing: true,
  owesEffects: false,
  faults: 'all-injected',
};
const baseline = { gapMs: 0, pauseMs: 0, endsWithAnswer: true, hasConsumerLoop: false };
const mayBeSwept = { data: 'wrong', hasPassedTime: true, mayBeSwept: true, rules: { interruptsWork: true } };

/** Lets time pass in ticks of 20 ms, until something other than waiting or reading the data is decided. */
function play({ data = 'right', workersBusy = false, eachTick = (_clock) => {}, rules = {}, ...situation }) {
  let nowMs = 0;
  let readAtMs = Number.NEGATIVE_INFINITY;
  const clock = new RunClock(() => nowMs);
  const allRules = { test: { work: [] }, baseline, hasFaults: true, quick: false, ...rules };
  for (; nowMs < 3_600_000; nowMs += 20) {
    clock.tick({ workersBusy, awaitsServer: false });
    eachTick(clock);
    const now = { ...atRest, ...situation, data: { is: data, atMs: readAtMs, isStale: readAtMs < 0 } };
    const decision = decide(now, clock, allRules);
    if (decision === 'read-data') readAtMs = nowMs;
    else if (decision !== 'wait') return [decision, Math.round(nowMs / 100) / 10];
  }
  return ['never decided'];
}

test.each([
  ['right data at rest', {}, 'ended-well', 0.1],
  ['settled work, with more to come', { hasMoreWork: true }, 'hand-out-next-item', 0],
  [
    'the same, where a loop has yet to wake up',
    { hasMoreWork: true, rules: { baseline: { ...baseline, hasConsumerLoop: true } } },
    'hand-out-next-item',
    0.2,
  ],
  ['a poll that has not come back empty', { hasMoreWork: true, pollsFoundNothing: false }, 'hand-out-next-item', 0.6],
  ['right data that may change, since an effect is owed', { owesEffects: true }, 'ended-well', 0.6],
  ['right data and a transaction that stays open', { hasUncommittedWrites: true }, 'ended-well', 10],
  ['wrong data', { data: 'wrong' }, 'timed-out', 10],
  ['wrong data in a quick run', { data: 'wrong', rules: { quick: true } }, 'timed-out', 0.6],
  ['doubled data, which no waiting mends', { data: 'doubled' }, 'timed-out', 0.6],
  ['a job that stays active', { work: 'busy', data: 'wrong' }, 'timed-out', 35],
  ['a caller that is never answered', { work: 'stuck', awaitsAnswer: true }, 'timed-out', 35],
  ['a worker that does not come up again', { workersReady: false }, 'timed-out', 10],
  ['wrong data, where a lease may have to run out', { data: 'wrong', canPassTime: true }, 'pass-time', 0.3],
  [
    'the same, where two polls take longer than the time-out',
    { data: 'wrong', canPassTime: true, pollsFoundNothing: false, rules: { baseline: { ...baseline, gapMs: 5_000 } } },
    'pass-time',
    10,
  ],
  ['wrong data before any fault', { data: 'wrong', canPassTime: true, faults: 'none-injected' }, 'timed-out', 10],
  ['work that a slow sweep may find', mayBeSwept, 'timed-out', 65],
  [
    'work that is still undone after the stored times have been moved',
    { data: 'wrong', fastForward: 'possible' },
    'fast-forward',
    0.3,
  ],
  ['right data, which no sweep has to repair', { work: 'stuck', fastForward: 'possible' }, 'ended-well', 2.5],
  ['work that no timer of a whole hour has found', { ...mayBeSwept, fastForward: 'complete' }, 'timed-out', 10],
  [
    'the same, where a server paces the loop of the worker',
    {
      ...mayBeSwept,
      fastForward: 'complete',
      rules: { interruptsWork: true, baseline: { ...baseline, waitsInServer: true } },
    },
    'timed-out',
    65,
  ],
  ['an outage in which the worker has given up', { isInOutage: true, hasMoreWork: true }, 'end-outage', 0.6],
  ['wrong data while the worker is short of CPU', { data: 'wrong', workersBusy: true }, 'timed-out', 22.7],
])('%s', (_name, situation, decision, seconds) => {
  expect(play(situation)).toEqual([decision, seconds]);
});

test('a worker that retries for ever, and changes the data each time, does not keep its run going', () => {
  const eachTick = (clock) => {
    clock.sawActivity();
    clock.sawProgress();
  };
  expect(play({ work: 'busy', data: 'wrong', eachTick })).toEqual(['never-settles', 30]);
});

test('a long loop of statements gets twelve time-outs, and no more', () => {
  expect(play({ work: 'busy', data: 'wrong', eachTick: (clock) => clock.sawLongLoop() })).toEqual([
    'loops-too-long',
    120,
  ]);
});

test('a loop that ended in a clean run has no time limit until it has been gone through three times', () => {
  const round = (_, row) => ({ name: 'insert', text: `row ${row}`, role: 'own', item: 0, found: true, atMs: 0 });
  const journal = new Journal(new StepProfile(Array.from({ length: 30 }, round)));
  const startsLimitAgain = vi.spyOn(journal.clock, 'sawInput');
  for (const step of Array.from({ length: 500 }, round)) journal.record(step);
  expect(startsLimitAgain).toHaveBeenCalledTimes(90);
});

test('a sweep that comes after a minute of silence is not taken for data that never stops changing', () => {
  let hasSwept = false;
  const eachTick = (clock) => {
    if (hasSwept || clock.noProgressMs < 60_000) return;
    hasSwept = true;
    clock.sawProgress();
  };
  expect(play({ ...mayBeSwept, eachTick })).toEqual(['timed-out', 125]);
});

test('however often an outage makes time pass, a lease of hours can still run out after it', async () => {
  const context = { journal: new Journal(new StepProfile()), data: { each: async () => [true] } };
  const time = new TimeJumps({ horizonMs: longestHorizonMs, fixedTimesMs: [] }, context, () => false);
  const passAllTime = async (afterEachJump = () => {}) => {
    while (time.canJump) await time.jump().then(afterEachJump);
  };
  time.isInOutage = true;
  await passAllTime();
  time.repeatSize();
  await passAllTime(() => time.repeatSize());
  time.isInOutage = false;
  time.startSmallAgain();
  await passAllTime();
  expect(time.madeMs.slice(-3)).toEqual([70_000, 16 * 60_000, 4 * 3_600_000]);
});

import { expect, test } from 'vitest';
import { chaosNetwork } from '../../services/test-kit/chaos/accounts.ts';
import { chaosKinds } from '../../services/test-kit/chaos/kinds.ts';
import { faultSchedule } from '../../services/test-kit/chaos/schedule.ts';

function rounds(seed: number) {
  const schedule = faultSchedule(seed, chaosNetwork, chaosKinds);
  return Array.from({ length: 24 }, () => schedule.next().value);
}

test('a seed fixes the schedule of faults', () => {
  expect(rounds(7)).toEqual(rounds(7));
  expect(rounds(7)).not.toEqual(rounds(8));
});

test.each([1, 2, 3])('the first 24 rounds of seed %i hold every kind of fault', (seed) => {
  const kinds = rounds(seed).flatMap(({ chaosFaults }) => chaosFaults.map(({ kind }) => kind));
  expect(new Set(kinds)).toEqual(new Set(chaosKinds));
});

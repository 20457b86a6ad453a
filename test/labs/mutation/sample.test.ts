import { expect, test } from 'vitest';
import { Random } from '../../../shared/sim/random.ts';
import { firstLostMark } from '../solutions.ts';
import { allMutants } from './mutants.ts';
import { stillRight } from './still-right.ts';

// `npm run check:grader` grades every mutant. This is a seeded sample of those that must lose marks.

const mutants = allMutants();
const excused = Object.values(stillRight).flat();
const random = new Random(1);

test('every mutant that is listed as right exists', () => {
  expect(excused.filter((listed) => !mutants.some(({ name }) => name === listed))).toEqual([]);
});

test.each(mutants.filter(({ name }) => random.chance(0.1) && !excused.includes(name)))(
  '$name loses marks',
  async ({ labId, source }) => {
    expect(await firstLostMark(labId, source)).toBeDefined();
  },
);

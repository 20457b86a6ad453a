import { labs, programLabs } from '../../services/labs/labs.ts';
import { grade } from '../../services/labs/simulated/grader/grade.ts';
import { gradeCase } from '../labs/programs/cases.ts';
import { solution, starter } from '../labs/solutions.ts';
import { wrongSolutions } from '../labs/wrong-solutions.ts';

// Seconds from the start of the grader's process, as `lab grade --watch` starts it at each save.

const twentySeeds = Array.from({ length: 20 }, (_, index) => 9_001 + index);

/** To the first failure, or to full marks. */
async function secondsFor(labId, source: string, seeds: number[] = []): Promise<number> {
  const startMs = performance.now();
  let failedAtMs: number | undefined;
  await grade({ labId, source, seeds }, (_, { status }) => {
    if (status === 'failed') failedAtMs ??= performance.now();
  });
  return Math.round((failedAtMs ?? performance.now()) - startMs) / 1000;
}

const rows = {};
for (const { id } of labs) {
  const mistakes = [];
  for (const { source } of wrongSolutions[id]) mistakes.push(await secondsFor(id, source));
  rows[id] = {
    reference: await secondsFor(id, solution(id)),
    alternative: await secondsFor(id, solution(id, 'alternative')),
    '20 seeds': await secondsFor(id, solution(id, 'alternative'), twentySeeds),
    "starter's first failure": await secondsFor(id, starter(id)),
    'slowest usual mistake': Math.max(...mistakes),
  };
}
console.table(rows);

const programRows = {};
for (const { id: lab } of programLabs) {
  const solved = { lab, language: 'typescript', name: '' } as const;
  const startMs = performance.now();
  let failedAtMs: number | undefined;
  const starting = await gradeCase(
    { ...solved, edits: 'starter' },
    {
      onResult(_, { status }) {
        if (status === 'failed') failedAtMs ??= performance.now();
      },
    },
  );
  programRows[lab] = {
    "starter's first failure": Math.round(failedAtMs - startMs) / 1000,
    'whole starter': starting.execution_time,
    'right solution': (await gradeCase(solved)).execution_time,
  };
}
console.table(programRows);

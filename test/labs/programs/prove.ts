// Grades every right and wrong solution of labs 9 to 11, and times each. A wrong one runs only the check that it must fail.
// Usage: npm run check:labs -- [PATTERN], such as "wallet python" or "solution".
import { gradeCase, rightCases, wrongCases } from './cases.ts';

const pattern = new RegExp(process.argv[2] ?? '');
for (const one of [...rightCases, ...wrongCases]) {
  const label = `${one.lab} ${one.language} ${one.name}`;
  if (!pattern.test(label)) continue;
  const [only, reason] = one.fails ?? [];
  const { score, tests, execution_time } = await gradeCase(one, { only });
  const failures = tests.filter(({ status }) => status === 'failed').map(({ output }) => output);
  const isAsExpected = reason ? reason.test(failures[0]?.split('\n')[0] ?? '') : score === 100;
  console.log(`${isAsExpected ? 'ok   ' : 'WRONG'} ${label} (${Math.round(execution_time)} s)`);
  if (isAsExpected) continue;
  console.log(failures.join('\n\n') || `It scored ${score}, and failed nothing.`);
  process.exitCode = 1;
}

import { loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { crashTest } from '../../dist/services/test-kit/index.js';
import { reportedCases, rightWorkers, wrongWorkers } from './corpus.ts';
import { trials } from './libraries/trials.ts';

// Usage: judge.ts [--libraries] [--repeats N] [--backend KIND] [right | wrong | NAME...]

const { values, positionals } = parseArgs({
  options: { repeats: { type: 'string', default: '1' }, libraries: { type: 'boolean' }, backend: { type: 'string' } },
  allowPositionals: true,
});
const isChosen = ({ name, verdict }) =>
  positionals.length === 0 ||
  [name, verdict === 'passed' ? 'right' : 'wrong'].some((word) => positionals.includes(word));

const cases = values.libraries ? trials : [...wrongWorkers, ...rightWorkers, ...reportedCases];
const tally = { right: 0, misjudged: 0 };
for (let repeat = 1; repeat <= Number(values.repeats); repeat++) {
  for (const { name, verdict, test, options } of cases.filter(isChosen)) {
    const result = await crashTest(test, { ...options, backend: values.backend }).catch((error) => ({
      failures: [{ fault: 'refusal', message: error.message }],
    }));
    const [failure] = result.failures;
    const isRight = result.verdict === verdict;
    tally[isRight ? 'right' : 'misjudged']++;
    const said = failure
      ? `${failure.fault}: ${failure.message}`
      : `${result.verdict} ${result.open.map(({ reason }) => reason)}`;
    const effort = `${result.runs} runs, ${(result.durationMs / 1000).toFixed(1)} s, load ${loadavg()[0].toFixed(0)}`;
    console.log(`${isRight ? 'ok       ' : 'MISJUDGED'} ${repeat} ${name} (${effort}) ${said}`);
    if (!isRight) console.log([...(failure?.steps ?? []), ...(failure?.rows ?? [])].join('\n'));
  }
}
console.log(`${tally.right} judged rightly, ${tally.misjudged} wrongly.`);
process.exitCode = tally.misjudged > 0 ? 1 : 0;

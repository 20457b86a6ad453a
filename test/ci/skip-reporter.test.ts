import { expect, test } from 'vitest';
import { Program } from '../hosting/processes.ts';

// A filter that matches no name makes vitest skip every test of a file.
const skipAll = ['node_modules/vitest/vitest.mjs', 'run', '--project=unit', 'test/docs/links.test.ts', '-t=^$'];

test.each([
  ['^containers ', 1, 'Skipped, but must run here: unit test/docs/links.test.ts > '],
  ['/links[.]test', 0, 'Skipped: unit test/docs/links.test.ts > '],
])('where only "%s" may be skipped, the run ends with status %i', async (maySkip, status, line) => {
  const run = new Program(process.execPath, skipAll, { env: { ...process.env, QUEUEBANK_TEST_MAY_SKIP: maySkip } });
  expect([await run.status, run.output]).toEqual([status, expect.stringContaining(line)]);
});

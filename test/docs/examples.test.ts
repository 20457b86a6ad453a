import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { findPostgres } from '../../shared/host/servers/binaries.ts';
import { parseNetwork } from '../../shared/input/network-file.ts';
import { defaultNetwork } from '../../shared/model/network.ts';
import { temporaryFolder } from '../hosting/processes.ts';
import { expectSettledAndClean, networkForSuite } from '../integration/support/networks.ts';
import { blocksOf, pages, read } from './pages.ts';

// Runs the manual's examples as a reader would: in a folder of their own that has the package installed.

const folder = temporaryFolder();
afterAll(() => folder.remove());
const bin = join(folder.path, 'node_modules', '.bin');
mkdirSync(bin, { recursive: true });
symlinkSync(resolve('.'), join(folder.path, 'node_modules', 'queuebank'), 'junction');
symlinkSync(resolve('node_modules/vitest'), join(folder.path, 'node_modules', 'vitest'), 'junction');
const cli = resolve('dist/services/cli/main.js');
writeFileSync(join(bin, 'queuebank'), `#!/bin/sh\nexec "${process.execPath}" "${cli}" "$@"\n`, { mode: 0o755 });

async function runThere(command, args, variables = {}) {
  const env = { ...process.env, PATH: bin + delimiter + process.env.PATH, NO_COLOR: '1', ...variables };
  const { stdout } = await promisify(execFile)(command, args, { cwd: folder.path, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

function saveThere(name, text) {
  writeFileSync(join(folder.path, name), text);
  return name;
}

describe('with a network running', () => {
  const network = networkForSuite();
  beforeEach(() => network.liftFaults());

  const scripts = pages.flatMap((page) => blocksOf(page, 'sh').map((script, index) => [page, index + 1, script]));
  test.skipIf(!existsSync('/bin/sh')).each(scripts)('%s, shell example %i', async (_page, _number, script) => {
    await runThere('/bin/sh', ['-ec', script], { QUEUEBANK_URL: network.url });
    await network.liftFaults();
    await expectSettledAndClean(network);
  });

  test("the client's example settles a transfer", async () => {
    const [example] = blocksOf('docs/api.md', 'ts');
    const program = `${example.replace('http://127.0.0.1:8080', network.url)}\nconsole.log(status);`;
    expect(await runThere(process.execPath, [saveThere('client.mjs', program)])).toBe('settled\n');
  });

  test('the queries for psql find rows', async () => {
    await network.transfer({ id: 'gift', from: 'alice', to: 'A2', amount: 1 });
    await network.settled();
    const queries = blocksOf('docs/operating.md', 'sql').flatMap((block) => block.trim().split('\n'));
    expect(queries).not.toHaveLength(0);
    for (const query of queries) expect(await network.sql('C', query)).not.toHaveLength(0);
  });
});

describe('on a new network', () => {
  const network = networkForSuite();

  test('the first tutorial prints what it shows', async () => {
    const [_start, ...sessions] = blocksOf('docs/tutorials/watch-a-transfer-survive-a-kill.md', 'console');
    const steps = sessions.join('').split('$ npx queuebank ').slice(1);
    expect(steps).not.toHaveLength(0);
    const linesOf = (text) => text.split('\n').map((line) => line.trim().replace(/ +/g, ' '));
    for (const [command, ...shown] of steps.map(linesOf)) {
      const run = async () =>
        linesOf(await runThere(process.execPath, [cli, ...command.split(' ')], { QUEUEBANK_URL: network.url }));
      // Times, process ids and ports differ from run to run.
      const lines = expect.arrayContaining(shown.filter((line) => !/^\.\.\.$| ms |http:/.test(line)));
      // The banks may still be at work when these look.
      if (/^(status|audit)/.test(command)) await expect.poll(run, { timeout: 60_000 }).toEqual(lines);
      else expect(await run()).toEqual(lines);
    }
  });
});

test("the test kit's example passes", async () => {
  const file = saveThere('example.test.ts', blocksOf('docs/fault-testing.md', 'ts')[0]);
  expect(await runThere(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', file])).toMatch(/1 passed/);
});

test("the example for Node's own runner passes", async () => {
  const file = saveThere('example.test.mjs', blocksOf('docs/fault-testing.md', 'js')[0]);
  expect(await runThere(process.execPath, ['--test', '--test-reporter=tap', file])).toMatch(/# pass 1\n/);
});

test('the example scenario passes', async () => {
  const file = saveThere('mine.yaml', blocksOf('docs/fault-testing.md', 'yaml')[0]);
  expect(JSON.parse(await runThere(process.execPath, [cli, 'run', file, '--sim', '--json'])).ok).toBe(true);
});

test('the example network file is the default network', () => {
  expect(parseNetwork(blocksOf('docs/network-file.md', 'yaml')[0], 'example')).toEqual(defaultNetwork);
});

test.skipIf(!findPostgres())("the crash tester's example passes", async () => {
  const file = saveThere('crash.test.mjs', blocksOf('docs/crash-test.md', 'js')[0]);
  expect(await runThere(process.execPath, ['--test', '--test-reporter=tap', file])).toMatch(/# pass 1\n/);
});

test("the protocol's opening and the README quote the examples as they are", () => {
  const unindented = (name) => read(`examples/transfer/${name}`).replace(/^ +/gm, '');
  const [sender, receiver] = blocksOf('docs/protocol.md', 'js');
  expect(unindented('bank-c.js')).toContain(sender);
  expect(unindented('bank.js')).toContain(receiver);
  expect(blocksOf('README.md', 'yaml')).toContain(read('examples/transfer/bank-with-bug.yaml'));
});

import { once } from 'node:events';
import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { removeDirectory, temporaryDirectory } from '../../shared/host/processes/reaper.ts';
import { brokenHandlers, queuebank, startCommand } from '../integration/support/command.ts';
import { embedded } from '../integration/support/networks.ts';

const lightest = embedded ? [] : ['--servers'];

async function scratch() {
  const directory = await temporaryDirectory();
  onTestFinished(() => removeDirectory(directory));
  return directory;
}

async function scenarioFile(...steps: string[]) {
  const path = join(await scratch(), 'mine.yaml');
  await writeFile(path, ['steps:', ...steps.map((step) => `  - ${step}`)].join('\n'));
  return path;
}

describe('run', () => {
  test('plays a shipped scenario by name with only Node', async () => {
    const { status, stdout } = await queuebank('run', 'crash-apply-after-commit');
    expect(stdout).toContain('balance of A1: 90.00');
    expect(status).toBe(0);
  });

  test('shows wanted against found, goes on, and exits with 1', async () => {
    const file = await scenarioFile(
      'transfer: { id: t1, from: A1, to: A2, amount: 10 }',
      'settle',
      'expect: { balances: { A1: 80, A2: 110 }, nq: { Q1: 2 } }',
      'expect: { status: { t1: settled } }',
    );
    const { status, stdout } = await queuebank('run', file, '--sim');
    expect(stdout).toContain('FAIL  expect (line 4)');
    expect(stdout).toContain('balance of A1: wanted 80.00, found 90.00');
    expect(stdout).toContain('NQ of Q1: wanted 2, found 1');
    expect(stdout).toContain('status of t1: settled');
    expect(status).toBe(1);
  });

  test('warns of a crash that cannot happen', async () => {
    const { stderr } = await queuebank('run', await scenarioFile('fault: crash-at A submit:after-commit'), '--sim');
    expect(stderr).toBe('warning: line 2: A never reaches submit:after-commit, so it will not crash there.\n');
  });

  test('stops at a request that the network rejects', async () => {
    const file = await scenarioFile('transfer: { id: t1, from: alice, to: A2, amount: 1, route: direct }', 'settle');
    const { status, stdout } = await queuebank('run', file, '--json', ...lightest);
    expect(JSON.parse(stdout)).toMatchObject({
      ok: false,
      steps: [{ error: expect.stringContaining('no overdraft') }],
    });
    expect(status).toBe(1);
  });

  test('fails on the audit alone, where a broken handler meets no expectation', async () => {
    const file = await scenarioFile(
      'fault: { type: crash-at, node: A, point: "apply:after-commit" }',
      'transfer: { id: t1, from: A1, to: A2, amount: 10 }',
      'settle',
    );
    const { status, stdout } = await queuebank('run', file, '--sim', '--handlers', brokenHandlers);
    expect(stdout).toMatch(/The audit found \d+ violation/);
    expect(status).toBe(1);
  });

  // On Windows one process cannot send another a Ctrl-C. It would simply be killed.
  test.skipIf(process.platform === 'win32')('leaves nothing behind after Ctrl-C', async () => {
    const [file, TMPDIR] = [await scenarioFile('settle', 'wait: 60'), await scratch()];
    const { child, ended } = startCommand(['run', file, ...lightest], { TMPDIR });
    for (let output = ''; !output.includes('ok  '); ) output += await once(child.stdout as never, 'data');
    child.kill('SIGINT');
    expect(await ended).toMatchObject({ status: 130, stderr: '' });
    expect((await readdir(TMPDIR)).filter((name) => /^queuebank-\w{6}$/.test(name))).toEqual([]);
  });
});

describe('chaos', () => {
  test('fails a broken handler, by the books of its clients and by the audit', { timeout: 600_000 }, async () => {
    const flags = ['--seed', '1', '--kills', '6', '--faults', 'duplicate,crash-at', '--handlers', brokenHandlers];
    const { status, stdout } = await queuebank('chaos', ...flags, '--json', ...lightest);
    const { ok, problems, audit } = JSON.parse(stdout);
    expect(problems[0]).toContain("The clients' books give");
    expect({ status, ok, auditOk: audit.ok }).toEqual({ status: 1, ok: false, auditOk: false });
  });

  test('passes the real handlers, and prints its report', async () => {
    const { status, stdout } = await queuebank(
      'chaos',
      '--seconds',
      '1',
      '--faults',
      'drop',
      '--rate',
      '50',
      ...lightest,
    );
    expect(stdout).toMatch(/^drop +\d/m);
    expect(stdout).toContain('Nothing was lost or doubled.');
    expect(status).toBe(0);
  });
});

test.each([
  [['run'], 'Name a scenario'],
  [['run', 'ten-dollar'], 'ten-dollars'],
  [['run', 'missing.yaml'], 'missing.yaml'],
  [['run', 'ten-dollars', '--handlers', 'missing.js'], 'no such file'],
  [['chaos', '--faults', 'flood'], 'kill, crash-at'],
  [['chaos', '--faults', 'crash-redis'], 'needs --servers'],
  [['chaos', '--faults', 'drop', '--kills', '1'], '--kills needs'],
])('%j is refused in one line', async (args, cause) => {
  const { status, stderr } = await queuebank(...args);
  expect(stderr.trim().split('\n')).toEqual([expect.stringContaining(cause)]);
  expect(status).toBe(2);
});

import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { hasServerBinaries } from '../../shared/host/servers/binaries.ts';
import { cli, descendantsOf, patiently, stillRunning, temporaryFolder } from '../hosting/processes.ts';
import { queuebank, startCommand } from '../integration/support/command.ts';

const folder = temporaryFolder();
afterAll(() => folder.remove());

let files = 0;
function save(test) {
  const path = join(folder.path, `${++files}.yaml`);
  writeFileSync(path, JSON.stringify({ setup: resolve('test/crash-test/workers/schema.sql'), timeout: 2, ...test }));
  return path;
}

const jobs = [{ queue: 'payments', data: { id: 'p1', cents: 1 }, options: { attempts: 2 } }];
const parts = JSON.stringify(resolve('test/crash-test/workers/parts.js'));
const running = (code) => ({
  worker: 'node --input-type=module -e "$CODE"',
  env: { CODE: `import * as parts from ${parts}; ${code}` },
  jobs,
});

test.skipIf(process.platform === 'win32')('without Redis, it says how to install it', async () => {
  const env = { PATH: dirname(cli), CONDA_PREFIX: undefined };
  const { status, stderr } = await startCommand(
    ['crash-test', save({ worker: 'true', jobs }), '--backend=servers', '--unconfined'],
    env,
  ).ended;
  expect(status).toBe(2);
  expect(stderr).toMatch(/Redis is not installed\. Run "apt install/);
});

describe.skipIf(!hasServerBinaries()).concurrent('queuebank crash-test', () => {
  test("the README's report is what the command prints, and its replay repeats the failure", async () => {
    const file = 'examples/transfer/bank-with-bug.yaml';
    const { status, stdout } = await queuebank('crash-test', file, '--out', folder.path);
    expect(status).toBe(1);
    const [headline] = stdout.split('\n');
    expect(headline).toBe('Killed after the first of two COMMITs: `accounts.cents` is 8000, and should be 9000.');
    expect(readFileSync('README.md', 'utf8')).toContain(headline);

    const run = stdout.match(/--replay (\S+)/)[1];
    const replayed = JSON.parse(
      (await queuebank('crash-test', file, '--out', folder.path, '--replay', run, '--json')).stdout,
    );
    expect(replayed).toMatchObject({ ok: false, tried: { kill: 1 }, failures: [{ fault: 'kill', message: headline }] });
    expect(replayed.failures[0].steps).toContain('** SIGKILL, before this arrives: COMMIT');
    expect(readFileSync(replayed.failures[0].diagram, 'utf8')).toContain('<svg');
  });

  test.each([
    ['is no program', { worker: 'no-such-program', jobs }, /exited with status 127.*\| .*no-such-program.*not found/s],
    [
      'never connects',
      { worker: 'echo waiting; sleep 600', jobs },
      /never connected to DATABASE_URL or REDIS_URL.*\| waiting/s,
    ],
    ['floods its output', { worker: 'yes "\u001b[31mflood"', jobs }, /never connected.*\| flood/s],
    ['never listens', { worker: 'sleep 600', requests: { path: '/' } }, /never listened on PORT/],
    [
      'takes from another queue',
      running(`parts.consume(() => {}, 'other')`),
      /Nobody takes jobs from bull:payments.*bull:other/,
    ],
    ['hangs', running(`parts.consume(() => new Promise(() => console.log('stuck')))`), /is still active.*\| stuck/s],
    [
      'fails',
      running(`parts.consume(() => parts.pool.query('SELECT nonsense'))`),
      /With no fault at all, .*"nonsense" does not exist/,
    ],
    ['changes nothing', running(`parts.consume(() => parts.pool.query('TABLE wallets'))`), /the work changes nothing/],
    ['goes round the proxy', running('parts.consume(() => {})'), /Nobody connected to DATABASE_URL/],
    [
      'has a mistake in its setup',
      { worker: 'true', jobs, setup: { sql: 'SELECT 1;\nCREATE TABEL t' } },
      /setup:2: syntax error/,
    ],
    [
      'has a setup that fails',
      { worker: 'true', jobs, setup: { run: 'echo no luck; exit 3' } },
      /status 3.*\| no luck/s,
    ],
    [
      'has a producer that fails',
      { ...running('parts.consume(() => {})'), jobs: undefined, send: 'echo oops; false' },
      /send exited with status 1.*\| oops/s,
    ],
  ])('a worker that %s is no pass', async (_name, test, message) => {
    const { status, stdout, stderr } = await queuebank('crash-test', save(test), '--parallel=1');
    expect(stderr).toMatch(message);
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  });

  test.for([
    ['SIGINT', 130],
    ['SIGKILL', null],
  ])('%s leaves no process, not even a daemon that the worker forked', async ([signal, status], { expect }) => {
    const pidFile = join(folder.path, signal);
    const worker = `sleep 600 & (setsid sleep 600 & echo $! > "${pidFile}.new"); mv "${pidFile}.new" "${pidFile}"; wait`;
    const { child, ended } = startCommand(['crash-test', save({ worker, jobs, timeout: 600 }), '--parallel=1'], {
      TMPDIR: folder.path,
    });
    await expect.poll(() => existsSync(pidFile), patiently).toBe(true);
    const pids = [...descendantsOf(child.pid), Number(readFileSync(pidFile, 'utf8'))];
    child.kill(signal);
    expect((await ended).status).toBe(status);
    await expect.poll(() => stillRunning(pids), patiently).toEqual([]);
  });
});

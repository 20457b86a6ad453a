import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { freePort } from '../../shared/host/processes/free-port.ts';
import { type Served, serve } from '../api/served.ts';

const main = fileURLToPath(new URL('../../dist/services/cli/main.js', import.meta.url));
const escapeCharacter = '\x1b';

let network: Served;
beforeAll(async () => {
  network = await serve();
});
afterAll(() => network?.close());

function cli(words: string | string[], variables: Record<string, string> = {}) {
  const { FORCE_COLOR: _force, NO_COLOR: _none, ...inherited } = process.env;
  const env = { ...inherited, QUEUEBANK_URL: network.url, ...variables };
  return new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) => {
    const argv = typeof words === 'string' ? words.split(' ') : words;
    execFile(process.execPath, [main, ...argv], { env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

async function json(words: string) {
  const { status, stdout } = await cli(`${words} --json`);
  return [status, JSON.parse(stdout)];
}

test('transfer waits for the outcome, and a repeat with its key moves nothing', async () => {
  expect(await cli('transfer A1 A2 $10 --key t1')).toEqual({
    status: 0,
    stdout: 't1 settled: 10.00 from A1 to A2, direct route\n',
    stderr: '',
  });
  expect(await json('transfer A1 A2 10.00 --key t1')).toMatchObject([
    0,
    { id: 't1', status: 'settled', replayed: true },
  ]);
  expect(await network.balance('A1')).toBe('90.00');
});

test('a refusal is exit status 1', async () => {
  expect(await json('transfer A1 A2 1,000.00 --route holding')).toMatchObject([
    1,
    { amount: '1000.00', status: 'refused', reason: 'insufficient-funds' },
  ]);
  expect(await json('withdraw ATM2 bob 501')).toMatchObject([1, { status: 'declined' }]);
});

test('trace, statement, accounts and status show the same story', async () => {
  await network.settle();
  const [trace, statement, accounts, status] = await Promise.all(
    ['trace t1', 'statement A1', 'accounts --bank B', 'status'].map((words) => cli(words)),
  );
  expect(trace?.stdout).toMatch(/ C +Q1 #1 debit, Q2 #1 credit +accepted by the direct route\n/);
  expect(trace?.stdout).toMatch(/ A +Q1 #1 +debited A1 by 10.00\n/);
  expect(statement?.stdout).toMatch(/debit +t1 +A2 +-10.00 +90.00\n$/);
  expect(accounts?.stdout).toMatch(/\nA2 +B +110.00 +overdraft\n$/);
  expect(status?.stdout).toMatch(/\nC +clearing bank +up .*\nBroker: up\n.*\nQ2 +C +B +1 +1 +0 /s);
});

test('a cut ATM pays alone, and the penalty follows the healing', async () => {
  expect(await cli('open dave A 100 --overdraft')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('100.00'),
  });
  await network.settle();
  expect(await cli('fault cut ATM1')).toMatchObject({ status: 0 });
  expect(await json('withdraw ATM1 dave 150')).toMatchObject([0, { status: 'dispensed', mode: 'partition' }]);
  expect((await cli('status')).stdout).toMatch(/\nATM1 .*partition mode, cut off\n/);
  await cli('fault heal ATM1');
  await network.settle();
  expect(await json('close dave')).toMatchObject([0, { balance: '-75.00', closed: true }]);
  expect(await network.balance('A:income')).toBe('25.00');
  expect(await json('transfer A2 dave 1')).toMatchObject([1, { status: 'returned', reason: 'payee-closed' }]);
});

test('a transfer that cannot finish says so, and how to go on', async () => {
  expect(await json('fault drop Q2 100%')).toEqual([0, { ok: true, fault: { type: 'drop', queue: 'Q2', rate: 1 } }]);
  expect(await json('transfer A1 A2 1 --key slow --no-wait')).toMatchObject([0, { status: 'pending' }]);
  expect(await cli('transfer A1 A2 1 --key slow --wait 0.1')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('trace'),
  });
  expect((await cli('transfers --status pending')).stdout).toMatch(/^Accepted.*\n\S+ +slow .* pending\n$/);
  expect((await cli('trace slow')).stdout).toMatch(/Waiting for B to process Q2 #\d+ \(credit\)/);
  await network.client.fault({ type: 'drop', queue: 'Q2', rate: 0 });

  await network.client.fault({ type: 'stop', node: 'C' });
  const { status, stderr } = await cli('transfer A1 A2 1 --retry 0');
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^error: C is stopped.* --key \w+\n$/)]);
  await network.client.fault({ type: 'start', node: 'C' });
});

test.each([
  ['transfer A1 A2 10,50', /ambiguous/],
  ['transfer A1 A2 -5', /more than zero/],
  ['transfer A1 alcie 5', /Did you mean alice\?/],
  ['transfer A1 A2 11 --key t1', /key/],
  ['transfer A1 A2 1 --key é', /printable ASCII/],
  ['transfer A1 A2', /missing required argument 'amount'/],
  ['withdraw atm1 A1 5', /Did you mean ATM1\?/],
  ['fault kil A', /Did you mean kill\?/],
  ['fault crash-at A', /must have the form crash-at NODE POINT/],
  ['fault crash-at A apply:after-comit', /Did you mean apply:after-commit\?/],
  ['fault drop Q1 50', /percentage/],
  ['stauts', /Did you mean status\?/],
  ['status --url http://me:hunter2@127.0.0.1', /^(?!.*hunter2).*no user or password/],
])('%s is exit status 2, with one line', async (words, cause) => {
  const { status, stdout, stderr } = await cli(words);
  expect([status, stdout, stderr]).toEqual([2, '', expect.stringMatching(/^error: .*\n$/)]);
  expect(stderr).toMatch(cause);
});

test('warns of a crash point that the node never reaches', async () => {
  expect(await cli('fault crash-at B submit:after-commit')).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/^warning: B never reaches/),
  });
});

test('repair ends every fault, and balance shows one account', async () => {
  await network.client.fault({ type: 'crash-at', node: 'A', point: 'apply:after-commit' });
  await network.client.fault({ type: 'drop', queue: 'Q1', rate: 1 });
  await network.client.fault({ type: 'cut', node: 'B' });
  await network.client.fault({ type: 'stop', node: 'B' });
  expect(await cli('repair')).toEqual({
    status: 0,
    stdout: expect.stringMatching(/^(Ended: .*\n)+No fault is left\.\n$/),
    stderr: '',
  });
  expect((await cli('repair')).stdout).toBe('No fault was in force.\n');
  const { nodes, queues } = await network.client.state();
  expect(nodes).toMatchObject(nodes.map(() => ({ up: true, cut: false, crashAt: [] })));
  expect(queues[0]?.misdeliveries.drop).toBe(0);
  expect((await cli('balance bob')).stdout).toBe('bob at C: 500.00 (no overdraft, open)\n');
});

test('says how to start a network if none answers', async () => {
  const { status, stderr } = await cli(`status --url 127.0.0.1:${await freePort()}`);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^error: Nothing answers .*queuebank up.*\n$/)]);
});

test("users' text cannot steer the terminal, and colour is used only when wanted", async () => {
  const memo = `${escapeCharacter}[2J\x9b\u202e`;
  const sending = ['transfer', 'alice', 'bob', '1', '--key', 'memo', '--memo', memo];
  expect((await cli(sending, { CI: 'true' })).stdout).toMatch(/^[ -~]+\n$/);
  const asJson = (await cli([...sending, '--json'])).stdout;
  expect([JSON.parse(asJson).memo, asJson]).toEqual([memo, expect.stringMatching(/^[ -~\n]+$/)]);
  expect((await cli('status', { FORCE_COLOR: '1' })).stdout).toContain(escapeCharacter);
  expect((await cli('status', { FORCE_COLOR: '1', NO_COLOR: '1' })).stdout).not.toContain(escapeCharacter);
});

test('audit passes, and fails once a balance is tampered with', async () => {
  await network.settle();
  expect(await json('audit')).toMatchObject([
    0,
    { ok: true, violations: [], openingTotal: '1800.00', inFlight: '0.00' },
  ]);
  await network.sql('A', "UPDATE accounts SET balance = balance + 123 WHERE id = 'A1'");
  expect(await cli('audit')).toMatchObject({ status: 1, stdout: expect.stringMatching(/Audit failed.*1\.23/s) });
});

test('trace finds a withdrawal by its key, and says when nothing has that key', async () => {
  await cli('withdraw ATM1 bob 9000 --key greedy');
  expect((await cli('trace greedy')).stdout).toMatch(
    /^greedy declined \(insufficient-funds\): 9000.00 from bob at ATM1/,
  );
  expect(await cli('trace nothing')).toMatchObject({
    stderr: expect.stringContaining('no transfer nothing, and no withdrawal'),
  });
});

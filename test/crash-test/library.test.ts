import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CleanRunFailure, crashTest } from '../../services/test-kit/index.ts';
import { findPostgres } from '../../shared/host/servers/binaries.ts';

const wallet = {
  cwd: join(import.meta.dirname, '../../examples/wallet'),
  worker: 'node wallet.js',
  setup: 'schema.sql',
  requests: { path: '/debits', headers: { 'Idempotency-Key': 'rent' }, body: { wallet: 'alice', cents: 1000 } },
  timeout: 5,
};
const forgetful = { ...wallet, worker: 'node ../../test/crash-test/workers/needs-two-faults.js' };

test.skipIf(process.platform === 'win32')(
  'with only Node, all but rival runs on the embedded database, and the result says so',
  async () => {
    expect(
      await crashTest({ ...wallet, faults: ['kill', 'lost-answer', 'rival'] }, { backend: 'embedded' }),
    ).toMatchObject({
      verdict: 'undecided',
      open: [{ decide: expect.stringContaining('"faults: [kill, lost-answer]"') }],
      complete: false,
      tried: { kill: 2, 'lost-answer': 1 },
      skipped: [{ fault: 'rival', reason: expect.stringContaining('one session') }],
    });
  },
);

describe.skipIf(!findPostgres() || process.platform === 'win32').concurrent('crashTest', () => {
  test('takes functions for setup and expect, wraps commands, and can withhold rights', async () => {
    const launched = new Set();
    const result = await crashTest(
      {
        ...wallet,
        worker: 'node $PROGRAM',
        setup: ['schema.sql', ({ sql }) => sql('UPDATE wallets SET cents = $1', [5000])],
        faults: 'duplicate',
        async expect({ sql, answers }) {
          expect(await sql('SELECT cents FROM wallets')).toEqual([{ cents: '4000' }]);
          expect(await sql('SELECT rolsuper FROM pg_roles WHERE rolname = user')).toEqual([{ rolsuper: false }]);
          for (const answer of answers) expect(answer).toEqual({ request: 0, status: 201, body: { balance: '4000' } });
        },
      },
      {
        unprivileged: true,
        wrap(launch) {
          launched.add(launch.name);
          return { ...launch, env: { ...launch.env, PROGRAM: 'wallet.js' } };
        },
      },
    );
    expect(result).toMatchObject({ ok: true, complete: true, tried: { duplicate: 1 } });
    expect([...launched]).toEqual(['worker']);
  });

  test('rows of expect take the place of the default verdict', async () => {
    const expectation = (cents) => ({
      sql: 'SELECT id, cents::numeric(9, 2), true AS open FROM wallets',
      rows: [{ id: 'alice', cents, open: true }],
    });
    const buggy = { ...wallet, worker: 'node wallet-with-bug.js', faults: 'rival', timeout: 2 };
    const { failures } = await crashTest({ ...buggy, expect: expectation(9000) });
    expect(failures[0].message).toContain('gives cents = 8000, and should give cents = 9000.');
    await expect(crashTest({ ...buggy, expect: expectation(1) })).rejects.toThrow(CleanRunFailure);
  });

  test('a mistake that needs two faults is found at depth 2, and not at 1', async () => {
    const test = { ...forgetful, faults: ['cut', 'lost-answer'] };
    expect((await crashTest(test)).ok).toBe(true);
    const { failures } = await crashTest({ ...test, depth: 2 });
    expect(failures[0].message).toMatch(/was lost; then the connection ended before `SELECT.* is 8000/);
  });

  test('a change among 100,000 rows of setup is seen', async () => {
    const setup = [
      'schema.sql',
      { sql: `INSERT INTO wallets SELECT number, 5 FROM generate_series(1, 100000) AS number` },
    ];
    const { failures } = await crashTest({
      ...wallet,
      setup,
      worker: 'node wallet-with-bug.js',
      faults: 'rival',
      timeout: 2,
    });
    expect(failures[0].message).toContain('`wallets.cents` is 8000, and should be 9000');
  });

  test('a search that is cut short is undecided', async () => {
    const { verdict, complete, skipped } = await crashTest(wallet, { maxRuns: 4 });
    expect({ verdict, complete }).toEqual({ verdict: 'undecided', complete: false });
    expect(skipped[0].reason).toContain('at most 4 runs');
  });

  test('one worker calls another through a proxy, where the answer can be lost', async () => {
    const forward = `require('http').createServer(async (request, response) => {
      const call = { method: 'POST', headers: { 'idempotency-key': crypto.randomUUID() }, body: '{"wallet":"alice","cents":1000}' };
      response.writeHead((await fetch(process.env.WORKER_WALLET_URL + '/debits', call)).status).end();
    }).listen(process.env.PORT)`;
    const worker = { shop: 'node -e "$SHOP"', wallet: 'node wallet.js' };
    const { failures } = await crashTest({ ...wallet, worker, env: { SHOP: forward }, faults: 'lost-answer' });
    expect(failures[0].message).toContain('`wallets.cents` is 8000');
  });
});

import { existsSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import { crashTest } from '../../services/test-kit/index.ts';
import { hasServerBinaries } from '../../shared/host/servers/binaries.ts';
import { isInstalled } from '../hosting/processes.ts';
import { corpusTest, wrongWorkers } from './corpus.ts';
import { trials } from './libraries/trials.ts';

// The examples, and a part of the corpus. `npm run check:corpus` judges all of it.

const python = ['python3', '/usr/bin/python3'].find((command) => isInstalled(command, '-c', 'import psycopg, redis'));
const hasCelery = isInstalled('/usr/bin/python3', '-c', 'import celery, psycopg, redis');
const passed = { ok: true, complete: true, failures: [], skipped: [] };

describe.skipIf(!hasServerBinaries())('the examples', () => {
  test('three banks, with three databases, move money once whichever is killed', async () => {
    const banks = ['BANK_A.accounts', 'BANK_B.accounts'];
    const result = await crashTest('examples/transfer/network.yaml', { faults: ['kill'] });
    expect(result).toMatchObject({ ...passed, compared: expect.arrayContaining(banks) });
  });

  test('the bank passes', async () => {
    expect(await crashTest('examples/transfer/bank.yaml')).toMatchObject(passed);
  });

  test('the wallet passes, and its twin falls only to a rival', async () => {
    expect(await crashTest('examples/wallet/wallet.yaml')).toMatchObject({ ...passed, leftOut: ['requests.at'] });
    const { failures } = await crashTest('examples/wallet/wallet-with-bug.yaml', { all: true });
    expect(failures).toMatchObject([
      { fault: 'rival', message: expect.stringContaining('`wallets.cents` is 8000, and should be 9000') },
    ]);
  });

  test.skipIf(!python)('the worker in Python passes, and its twin loses a payment', async () => {
    const wrap = (launch) =>
      existsSync(python)
        ? { ...launch, env: { ...launch.env, PATH: dirname(python) + delimiter + launch.env.PATH } }
        : launch;
    expect(await crashTest('examples/python/worker.yaml', { wrap })).toMatchObject(passed);
    const { failures } = await crashTest('examples/python/worker-with-bug.yaml', { wrap });
    expect(failures).toMatchObject([
      { fault: 'kill', message: expect.stringContaining('is 10000, and should be 9000') },
    ]);
  });
});

test.skipIf(!hasServerBinaries() || !hasCelery)(
  'a safe Celery passes, with its hour of visibility time-out',
  async () => {
    const celery = trials.find(({ name }) => name === 'celery');
    expect(await crashTest({ ...celery.test, faults: ['kill'] })).toMatchObject(passed);
  },
);

describe.skipIf(!hasServerBinaries()).concurrent('the corpus', () => {
  const quick = [
    'missing-await',
    'swallowed-error',
    'undoes-its-mark',
    'stale-running-balance',
    'high-water-mark',
    'last-id-only',
    'follow-up-skipped',
    'outside-no-key',
  ];

  test.each(wrongWorkers.filter(({ name }) => quick.includes(name)))(
    '$name falls to $fault',
    async ({ test, fault }) => {
      const result = await crashTest({ ...test, faults: [fault], timeout: 5 }, { parallel: 2 });
      expect(result).toMatchObject({ ok: false, failures: [{ fault }] });
    },
  );

  test.each([
    ['running-balance', ['reorder', 'lost-answer']],
    ['slow-sweeper', ['kill']],
    ['http-lease', ['kill', 'duplicate']],
    ['outside-with-key', ['lost-answer']],
  ])('%s raises no false alarm under %s', async (name, faults) => {
    expect(await crashTest({ ...corpusTest(name), faults }, { parallel: 2 })).toMatchObject(passed);
  });

  test('wiping the broker loses what an outbox has marked as sent', async () => {
    const result = await crashTest({ ...corpusTest('outbox'), faults: ['wipe-broker'], timeout: 5 }, { parallel: 2 });
    expect(result.failures).toMatchObject([
      { fault: 'wipe-broker', message: expect.stringContaining('`receipts` has 0 rows') },
    ]);
  });
});

import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startNetwork } from '../../services/test-kit/index.ts';
import { temporaryFolder } from '../hosting/processes.ts';
import {
  banksOnly,
  embedded,
  expectSettledAndClean,
  networkForSuite,
  ownBackend,
} from '../integration/support/networks.ts';

test('a mistyped option is refused', async () => {
  await expect(startNetwork({ backnd: 'servers' } as never)).rejects.toThrow('Did you mean backend?');
});

test('a start that fails gives the cause from the log, which is erased', async () => {
  const folder = temporaryFolder();
  onTestFinished(folder.remove);
  const handlersModule = join(folder.path, 'handlers.mjs');
  writeFileSync(handlersModule, 'export default { *recover() { throw new Error("cannot recover"); } };');
  await expect(startNetwork({ ...banksOnly, backend: ownBackend, handlersModule })).rejects.toThrow('cannot recover');
});

test('a handlers module that is not there is named', async () => {
  const starting = startNetwork({ ...banksOnly, backend: ownBackend, handlersModule: 'no-such-handlers.js' });
  await expect(starting).rejects.toThrow('no-such-handlers.js: There is no such file');
});

describe('on a shared network', () => {
  const network = networkForSuite({ backend: ownBackend, proxies: true });

  test('the links are made before the first request, so that no ATM times out on them', async () => {
    expect((await network.state()).queues.map(({ sender }) => sender)).not.toContain('probing');
  });

  test('a crash that cannot happen is a warning, and waiting for it fails at once', async () => {
    const warned = once(process, 'warning');
    await network.inject({ type: 'crash-at', node: 'A', point: 'submit:after-commit' });
    expect((await warned)[0].message).toMatch('A never reaches submit:after-commit');
    await expect(network.crashed('A')).rejects.toThrow('A never reaches submit:after-commit');
  });

  test('a mistyped account gets a suggestion', async () => {
    await expect(network.balance('a1')).rejects.toThrow('Did you mean A1?');
  });

  test('liftFaults ends what a test that failed half way left behind', async () => {
    await network.transfer({ from: 'A1', to: 'A2', amount: 10 });
    await network.settled();
    network.blackHole('B', 'broker');
    await network.transfer({ from: 'A1', to: 'A2', amount: 10 });
    if (!embedded) await Promise.all([network.redis.crash(), network.postgres.crash()]);
    await network.liftFaults();
    await expectSettledAndClean(network);
    expect(await network.balances()).toEqual({ A1: '80.00', A2: '120.00', alice: '1000.00', bob: '500.00' });
  });
});

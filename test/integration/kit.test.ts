import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { startNetwork, TimeoutError } from '../../services/test-kit/index.ts';
import { expectSettledAndClean, networkForSuite, networkForTest } from './support/networks.ts';

test('killed between its commit and its answer, Bank A debits once and skips once', async () => {
  const network = await networkForTest();
  await network.inject({ type: 'crash-at', node: 'A', point: 'apply:after-commit' });
  await network.transfer({ from: 'A1', to: 'A2', amount: 10 });
  await network.crashed('A');
  await expectSettledAndClean(network);
  expect(await network.balances('A1', 'A2')).toEqual({ A1: '90.00', A2: '110.00' });
  expect(await network.queue('Q1')).toMatchObject({ nq: 1, skipped: 1 });

  const pids = (await network.state()).nodes.map(({ pid }) => pid as number);
  await network.dispose();
  for (const pid of pids) expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  expect(existsSync(network.control.logFile)).toBe(false);
});

describe('a wait that runs out', () => {
  const network = networkForSuite();
  const briefly = { timeoutMs: 200 };

  test.each([
    [{ type: 'stop', node: 'B' }, { type: 'start', node: 'B' }, 'B is stopped'],
    [{ type: 'pause', node: 'B' }, { type: 'resume', node: 'B' }, 'B is paused'],
    [{ type: 'cut', node: 'B' }, { type: 'heal', node: 'B' }, 'B is cut off from the broker'],
    [{ type: 'drop', queue: 'Q2', rate: 1 }, { type: 'drop', queue: 'Q2', rate: 0 }, 'a fault drops 100% of its jobs'],
  ] as const)('names the stuck queue and the cause after %o', async (fault, cure, cause) => {
    const { nq } = await network.queue('Q2');
    await network.inject(fault);
    await network.transfer({ from: 'A1', to: 'A2', amount: 1 });
    const waiting = network.settled(briefly);
    await expect(waiting).rejects.toThrow(TimeoutError);
    await expect(waiting).rejects.toThrow(`Q2 (C to B) has processed ${nq} of ${nq + 1}: ${cause}`);
    await network.inject(cure);
    await expectSettledAndClean(network);
  });

  test('names a crash point that nothing reached', async () => {
    await network.inject({ type: 'crash-at', node: 'ATM2', point: 'dispense:after-commit' });
    await expect(network.crashed('ATM2', briefly)).rejects.toThrow(
      'Waited 0.2 s for ATM2 to reach dispense:after-commit. Nothing is in flight.',
    );
  });

  test('liftFaults ends every fault, so that what was stuck settles', async () => {
    await network.inject(
      { type: 'crash-at', node: 'C', point: 'release:after-commit' },
      { type: 'drop', queue: 'Q1', rate: 1 },
      { type: 'cut', node: 'A' },
      { type: 'pause', node: 'B' },
    );
    await network.transfer({ from: 'A1', to: 'A2', amount: 1, route: 'holding' });
    await network.liftFaults();
    await expectSettledAndClean(network);
    expect(await network.node('C')).toMatchObject({ restarts: 0, crashAt: [] });
  });

  test('a mistake in a test is named at once', async () => {
    await expect(network.crashed('A')).rejects.toThrow('No crash is armed on A');
    await expect(network.queue('Q3')).rejects.toThrow('Q3');
    await expect(network.balance('nobody')).rejects.toThrow('There is no account nobody');
    await expect(network.deliver('Q1', 999)).rejects.toThrow('Q1 holds no message 999');
    expect(() => network.blackHole('A', 'broker')).toThrow('proxies: true');
    await expect(startNetwork({ network: { banks: ['A'], clearing: 'Z' } })).rejects.toThrow('Z');
    await expect(startNetwork({ backend: 'docker' as never })).rejects.toThrow('A backend is');
  });
});

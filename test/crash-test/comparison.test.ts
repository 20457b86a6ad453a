import { expect, test } from 'vitest';
import { Comparison } from '../../services/crash-test/engine/compare/comparison.ts';

const snapshot = (tables, kind = 'table') =>
  new Map(Object.entries(tables).map(([name, rows]) => [name, { kind, rows }]));

function learnt(initial, ...ends) {
  const comparison = new Comparison(ends[0], initial);
  for (const end of ends.slice(1)) comparison.learn(end);
  return comparison;
}

test('a balance that went too far is done twice, and one that did not move may only be slow', () => {
  const wallets = (cents) => snapshot({ wallets: [{ id: 'a', cents }] });
  const comparison = learnt(wallets('100'), wallets('90'), wallets('90'));
  expect(comparison.mismatch(wallets('90'))).toBeUndefined();
  expect(comparison.mismatch(wallets('80'))).toMatchObject({
    summary: '`wallets.cents` is 80, and should be 90',
    twice: true,
  });
  expect(comparison.mismatch(wallets('100'))).toMatchObject({ twice: false });
});

test('what differs between clean runs is left out, but for whether it is null', () => {
  const outbox = (id, sent_at, retryCount = '0') => snapshot({ outbox: [{ id, sent_at, retryCount }] });
  const comparison = learnt(snapshot({}), outbox('1', '10:00'), outbox('1001', '10:01'));
  expect(comparison.leftOut).toEqual(['outbox.id', 'outbox.sent_at', 'outbox.retryCount']);
  expect(comparison.mismatch(outbox('2', '10:02', '3'))).toBeUndefined();
  expect(comparison.mismatch(outbox('2', null)).summary).toBe('`outbox.sent_at` is NULL, and should be *');
});

test('a time in one row does not hide a balance in the same column', () => {
  const hash = (cents, at) =>
    snapshot(
      {
        wallet: [
          { field: 'cents', value: cents },
          { field: 'at', value: at },
        ],
      },
      'key',
    );
  const comparison = learnt(snapshot({}), hash('90', '1'), hash('90', '2'));
  expect(comparison.mismatch(hash('90', '3'))).toBeUndefined();
  expect(comparison.mismatch(hash('80', '3')).summary).toBe('`wallet.value` is 80, and should be 90');
});

test('a repeated message in a queue table is no damage, and a missing one is', () => {
  const end = (messages) => snapshot({ queue: Array(messages).fill({ done: 'true' }), ledger: [{ cents: '1' }] });
  const comparison = learnt(snapshot({}), end(1), end(1));
  expect(comparison.mismatch(end(2))).toMatchObject({ twice: true });
  comparison.allowRepeatsIn((table) => table === 'queue');
  expect(comparison.mismatch(end(2))).toBeUndefined();
  expect(comparison.mismatch(end(0)).summary).toBe('`queue` has 0 rows, and should have 1');
});

import { expect, test } from 'vitest';
import { Comparison } from '../../services/crash-test/engine/compare/comparison.ts';
import { mismatchAfterOutage } from '../../services/crash-test/engine/compare/outage.ts';
import { listDifference } from '../../services/crash-test/engine/compare/rows.ts';
import { emptySnapshot, fingerprintsOf } from '../../services/crash-test/engine/compare/snapshot.ts';

const nowMs = Date.parse('2030-01-01T00:00:00Z');
const dayMs = 86_400_000;
const inMs = (ms) => new Date(nowMs + ms).toISOString();

const snapshot = (tables, table = {}, facts = {}) => ({
  ...emptySnapshot,
  takenAtMs: nowMs,
  tables: new Map(Object.entries(tables).map(([name, rows]) => [name, { kind: 'table', rows, ...table }])),
  ...facts,
});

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

test('a balance that lacks a credit is not done twice, though it is further from its start', () => {
  const bank = (cents, nq) => snapshot({ accounts: [{ cents }], processed: [{ nq }] });
  const comparison = learnt(bank('10000', '0'), bank('9250', '2'), bank('9250', '2'));
  expect(comparison.mismatch(bank('9000', '1'))).toMatchObject({ twice: false });
  expect(comparison.mismatch(bank('8250', '2'))).toMatchObject({ twice: true });
});

test('ids, times and counts of tries are left out, but for whether they are null', () => {
  const outbox = (id, sent_at, retryCount = '0') =>
    snapshot({ outbox: [{ id, sent_at, retryCount }] }, { serials: ['id'] });
  const comparison = learnt(snapshot({}), outbox('1', inMs(-5)), outbox('1001', inMs(-9)));
  expect(comparison.leftOut).toEqual(['outbox.id', 'outbox.sent_at', 'outbox.retryCount']);
  expect(comparison.unexplained).toEqual([]);
  expect(comparison.mismatch(outbox('2', inMs(-2_000), '3'))).toBeUndefined();
  expect(comparison.mismatch(outbox('2', null)).summary).toBe('`outbox.sent_at` is NULL, and should be now');
});

test('only a whole name makes a column a count of tries', () => {
  const wallets = (fee) => snapshot({ wallets: [{ retry_fee_cents: fee }] });
  expect(learnt(wallets('0'), wallets('250'), wallets('250')).mismatch(wallets('500'))).toMatchObject({ twice: true });
});

test('a time from a clock keeps its distance from now, also when time has been made to pass', () => {
  const paid = (ms, jumpsMs = []) => snapshot({ plans: [{ until: inMs(ms) }] }, {}, { jumpsMs });
  const comparison = learnt(snapshot({}), paid(30 * dayMs - 5), paid(30 * dayMs - 9));
  expect(comparison.mismatch(paid(60 * dayMs)).summary).toBe(
    '`plans.until` is 60 days from now, and should be 30 days from now',
  );
  expect(comparison.mismatch(paid(30 * dayMs - 3_600_000, [70_000, 3_600_000]))).toBeUndefined();
  expect(comparison.mismatch(paid(30 * dayMs - 3_600_000))).toBeDefined();
});

test('a time that only a retry writes is as good as the time of setup, once it has passed', () => {
  const job = (ms) => snapshot({ jobs: [{ wait_until: inMs(ms), done: 'true' }] }, {}, { jumpsMs: [70_000] });
  const comparison = learnt(snapshot({}), job(-900), job(-900));
  expect(comparison.mismatch(job(-40_000))).toBeUndefined();
  expect(comparison.mismatch(job(dayMs))).toBeDefined();
});

test('a value that differs in nearly every clean run is random, and one that seldom does is unexplained', () => {
  const ends = (...values) => values.map((value) => snapshot({ t: [{ value }] }));
  expect(learnt(snapshot({}), ...ends('7', '3', '9', '3', '5')).unexplained).toEqual([]);
  expect(learnt(snapshot({}), ...ends('7', '7', '9', '7', '7')).unexplained).toEqual(['t.value']);
});

test('a value that differs only where the steps did is a race, and stays in the comparison', () => {
  const [ready, creating] = ['ready', 'creating'].map((status) => snapshot({ t: [{ status }] }));
  const comparison = learnt(snapshot({}), ready, ready, ready, ready);
  comparison.learn(creating, false);
  expect(comparison.mismatch(creating).summary).toBe('`t.status` is creating, and should be ready');
});

test('a time in one row does not hide a balance in the same column', () => {
  const hash = (cents, at) =>
    snapshot(
      {
        wallet: [
          { field: 'cents', value: cents },
          { field: 'at', value: inMs(at) },
        ],
      },
      { kind: 'key' },
    );
  const comparison = learnt(snapshot({}), hash('90', 1), hash('90', 2));
  expect(comparison.mismatch(hash('90', 3))).toBeUndefined();
  expect(comparison.mismatch(hash('80', 3)).summary).toBe('`wallet.value` is 80, and should be 90');
});

test('a repeated message in a queue table is no damage, and a missing one is', () => {
  const end = (messages) => snapshot({ queue: Array(messages).fill({ done: 'true' }), ledger: [{ cents: '1' }] });
  const comparison = learnt(snapshot({}), end(1), end(1));
  expect(comparison.mismatch(end(2))).toMatchObject({ twice: true });
  comparison.mayGrow.add('queue');
  expect(comparison.mismatch(end(2))).toBeUndefined();
  expect(comparison.mismatch(end(0)).summary).toBe('`queue` has 0 rows, and should have 1');
});

test.each([
  [2, 1, false],
  [3, 1, true],
  [2, 0, true],
  [0, 1, true],
])('with repeats: 1, whether %i calls after %i failed attempts are wrong: %s', (count, failedAttempts, isWrong) => {
  const calls = (many) =>
    snapshot({ MAIL: Array(many).fill({ to: 'a' }) }, { kind: 'calls', repeats: 1 }, { failedAttempts });
  expect(learnt(snapshot({}), calls(1), calls(1)).mismatch(calls(count)) !== undefined).toBe(isWrong);
});

test.each([
  ['one item is visibly unfinished', { h1: 'failed', h2: 'sent' }, ['h2'], false],
  ['the other is blocked', { h1: 'failed', h2: 'new' }, [], true],
  ['the item is gone without a sign', { h2: 'sent' }, ['h2'], true],
  ['the other is done twice', { h1: 'failed', h2: 'sent' }, ['h2', 'h2', 'h1'], true],
])('after an outage, %s', (_what, hooks, calls, isWrong) => {
  const end = (states, ids) =>
    snapshot({ hooks: Object.entries(states).map(([id, state]) => ({ id, state })), calls: ids.map((id) => ({ id })) });
  const comparison = learnt(snapshot({}), end({ h1: 'sent', h2: 'sent' }, ['h1', 'h2']));
  const facts = {
    actual: end(hooks, calls),
    ofOthers: end({ h2: 'sent' }, ['h2']),
    isPolled: (table) => table === 'hooks',
  };
  expect(mismatchAfterOutage(comparison, facts) !== undefined).toBe(isWrong);
});

test('a wide row is cut short only after the columns in which it differs', () => {
  const row = (state) => ({ ...Object.fromEntries([...'abcdefgh'].map((name) => [name, name.repeat(40)])), state });
  expect(listDifference('jobs', [row('running')], [row('done')])).toEqual([
    expect.stringMatching(/^jobs has +state=running a=/),
    expect.stringMatching(/^jobs lacks +state=done a=/),
  ]);
});

test("a queue's bookkeeping, which comes and goes with each periodic task, is no change to the data", () => {
  const withKey = (kind) => ({ tables: new Map([['Redis unacked', { kind, rows: [] }]]) });
  expect(fingerprintsOf(withKey('bookkeeping'))).toEqual(fingerprintsOf({ tables: new Map() }));
  expect(fingerprintsOf(withKey('key')).size).toBe(1);
});

import { afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Auditor } from '../../services/console/auditor.ts';
import { NodeDatabases } from '../../services/console/databases.ts';
import { defaultNetwork, type Network } from '../../shared/model/network.ts';
import { expectSettledAndClean, networkForSuite, openAccount } from './support/networks.ts';

// However slow the machine, ATM1 waits for the bank.
const atms = defaultNetwork.atms.map((atm) => (atm.id === 'ATM1' ? { ...atm, timeoutMs: 30_000 } : atm));
const network = networkForSuite({ definition: { ...defaultNetwork, atms } });

/** A subset of one violation's fields. */
const violation = (fields: object) => expect.objectContaining(fields);

function auditorOf(definition: Network) {
  const databases = new NodeDatabases(network.control, 60_000);
  onTestFinished(() => databases.close());
  return new Auditor(definition, databases);
}

async function expectViolations(...wanted: object[]) {
  const report = await network.audit();
  expect(report.ok).toBe(false);
  expect(report.violations).toEqual(expect.arrayContaining(wanted.map(violation)));
  return report;
}

describe('damaged books', () => {
  const repairs: (() => Promise<unknown>)[] = [];

  /** Runs statements on one table, which is put back after the test. */
  async function damage(node: string, table: string, ...statements: string[]) {
    const [saved] = await network.sql<{ rows: string }>(node, `SELECT json_agg(t)::text AS rows FROM ${table} t`);
    repairs.push(async () => {
      // One statement, so that the running node never finds the table empty.
      await network.sql(
        node,
        `WITH gone AS (DELETE FROM ${table} RETURNING 1) INSERT INTO ${table}
        SELECT * FROM json_populate_recordset(null::${table}, $1) WHERE (SELECT count(*) FROM gone) >= 0`,
        [saved?.rows],
      );
    });
    for (const statement of statements) await network.sql(node, statement);
  }

  const addToBalance = (node: string, account: string, cents: number) =>
    damage(node, 'accounts', `UPDATE accounts SET balance = balance + ${cents} WHERE id = '${account}'`);

  async function postAgain(node: string, account: string, reference: string, cents: number) {
    await damage(node, 'node', 'UPDATE node SET entry_count = entry_count + 1');
    await addToBalance(node, account, cents);
    await damage(
      node,
      'entries',
      `INSERT INTO entries SELECT entry_count, amount, at, account, kind, reference, accounts.balance
       FROM entries, node, accounts
       WHERE reference = '${reference}' AND account = '${account}' AND accounts.id = account`,
    );
  }

  beforeAll(async () => {
    await network.withdraw({ id: 'w1', atm: 'ATM1', account: 'alice', amount: 20 });
    await network.transfer({ id: 'local', from: 'alice', to: 'bob', amount: 200 });
    await network.transfer({ id: 'held', from: 'A1', to: 'A2', amount: 7, route: 'holding' });
    await network.settled();
    await network.transfer({ id: 't1', from: 'A1', to: 'A2', amount: 10 });
    await expectSettledAndClean(network);
  });

  afterEach(async () => {
    for (const repair of repairs.splice(0).reverse()) await repair();
    expect((await network.audit()).violations).toEqual([]);
  });

  test('a corrupt balance', async () => {
    await addToBalance('A', 'A1', 1);
    const report = await expectViolations(
      { kind: 'balance', account: 'A1', amount: '0.01' },
      { kind: 'conservation', amount: '0.01' },
    );
    expect(report).toMatchObject({ balances: '1700.01', unprocessed: '0.00', openingTotal: '1700.00' });
  });

  test('a doubled entry', async () => {
    await postAgain('B', 'A2', 't1', 10_00);
    const message = 'Transfer t1: B has an extra credit entry of 10.00 on A2.';
    await expectViolations({ kind: 'transfer', transfer: 't1', amount: '10.00', message });
  });

  test('an entry copied beyond the count', async () => {
    await damage(
      'A',
      'entries',
      "INSERT INTO entries SELECT 1000, amount, at, account, kind, reference, balance FROM entries WHERE reference = 't1'",
    );
    await expectViolations({ kind: 'gap', transfer: 't1', amount: '10.00' });
  });

  test('a missing entry', async () => {
    await damage('A', 'entries', "DELETE FROM entries WHERE reference = 't1'");
    await expectViolations({ kind: 'gap' }, { kind: 'transfer', transfer: 't1' }, { kind: 'balance', account: 'A1' });
  });

  test('both legs lost, with every total in order', async () => {
    for (const [node, account, cents] of [
      ['A', 'A1', 10_00],
      ['B', 'A2', -10_00],
    ] as const) {
      await damage(node, 'entries', "DELETE FROM entries WHERE reference = 't1'");
      await damage(node, 'node', 'UPDATE node SET entry_count = entry_count - 1');
      await addToBalance(node, account, cents);
    }
    expect((await network.audit()).violations.map(({ message }) => message)).toEqual([
      'Transfer t1: A lacks the debit entry of -10.00 on A1.',
      'Transfer t1: B lacks the credit entry of 10.00 on A2.',
    ]);
  });

  test('both legs of a local transfer doubled', async () => {
    await postAgain('C', 'alice', 'local', -200_00);
    await postAgain('C', 'bob', 'local', 200_00);
    const lost = violation({ kind: 'transfer', transfer: 'local', amount: '200.00' });
    expect((await network.audit()).violations).toEqual([lost, lost]);
  });

  test('an acceptance that says another amount', async () => {
    await damage('C', 'transfers', "UPDATE transfers SET amount = 800 WHERE id = 'held'");
    await expectViolations({ transfer: 'held', amount: '8.00' }, { transfer: 'held', amount: '7.00' });
  });

  test('an outbox row that cannot be read', async () => {
    await damage('C', 'outbox', "UPDATE outbox SET messages = 'x' WHERE peer = 'A' AND first_seq = 1");
    await expectViolations({ kind: 'gap', queue: 'Q1' }, { kind: 'transfer', transfer: 'held' });
  });

  test('an NQ far beyond the head', async () => {
    // A running node would tell its peer, which would halt the link.
    await network.inject({ type: 'stop', node: 'B' });
    repairs.push(() => network.inject({ type: 'start', node: 'B' }));
    await damage('B', 'links', 'UPDATE links SET nq = 1000000000000');
    await expectViolations({ kind: 'diverged', queue: 'Q2' });
  });

  test('cash paid twice', async () => {
    await postAgain('ATM1', 'ATM1:cash', 'ATM1/w1', 20_00);
    await expectViolations({ kind: 'withdrawal', withdrawal: 'ATM1/w1', amount: '20.00' });
  });

  test('the live audit names a corrupt balance, and sees its repair', async () => {
    const auditor = auditorOf(network.definition);
    expect(await auditor.live()).toMatchObject({ ok: true, balances: '1700.00', unchecked: 0 });
    await addToBalance('C', 'bob', -5_00);
    const violations = await network.until('a violation', async () => (await auditor.live()).violations[0]);
    expect(violations).toMatchObject({ kind: 'balance', account: 'bob', amount: '5.00' });
    await addToBalance('C', 'bob', 5_00);
    await network.until('a clean verdict', async () => (await auditor.live()).ok);
  });
});

test('an unfinished transfer is in flight, and no violation', async () => {
  await network.inject({ type: 'cut', node: 'B' });
  await network.transfer({ from: 'A1', to: 'A2', amount: 3 });
  await network.until('the debit', async () => (await network.audit()).unprocessed === '3.00');
  expect(await network.audit()).toMatchObject({
    ok: true,
    inFlight: '3.00',
    unfinishedTransfers: 1,
    balances: '1697.00',
  });
  await network.inject({ type: 'heal', node: 'B' });
  await expectSettledAndClean(network);
});

test('an offline limit that was used, freed and used again passes, and a lower one does not', async () => {
  const account = await openAccount(network, 'A');
  for (const amount of [150, 160]) {
    await network.inject({ type: 'cut', node: 'ATM2' });
    expect(await network.withdraw({ atm: 'ATM2', account, amount })).toMatchObject({ status: 'dispensed' });
    expect((await network.audit()).violations).toEqual([]);
    await network.inject({ type: 'heal', node: 'ATM2' });
    await expectSettledAndClean(network);
  }
  const stricter = { ...defaultNetwork, atms: atms.map((atm) => ({ ...atm, offlineLimit: 155_00n })) };
  const { violations } = await auditorOf(stricter).full();
  expect(violations).toMatchObject([{ kind: 'offline-limit', account, amount: '160.00' }]);
});

test('there is no false alarm under load, while accounts open and close', async () => {
  let loading = true;
  const load = async () => {
    for (let round = 0; round < 3; round++) {
      const opened = await openAccount(network, 'ABC'.charAt(round % 3), 50, round % 2 === 0);
      const accounts = ['A1', 'A2', 'alice', 'bob', opened];
      const transfers = Array.from({ length: 400 }, (_, index) => ({
        id: `load-${round}-${index}`,
        from: accounts[index % 5] ?? '',
        to: accounts[(index + 1 + (Math.floor(index / 5) % 4)) % 5] ?? '',
        amount: index % 11 === 0 ? 900 : 1 + (index % 7),
        ...(index % 3 === 0 && { route: 'holding' as const }),
      }));
      await Promise.all([network.batch(transfers), network.withdraw({ atm: 'ATM1', account: opened, amount: 5 })]);
      await network.client.closeAccount(opened);
      await network.transfer({ from: 'A1', to: opened, amount: 2 });
    }
  };
  const audit = async () => {
    while (loading) expect((await network.audit()).violations).toEqual([]);
  };
  await Promise.all([audit(), load().finally(() => (loading = false))]);
  await expectSettledAndClean(network);

  const progress: { done: number; total: number }[] = [];
  const { checked } = await network.client.audit({ onProgress: (step) => progress.push(step) });
  expect(checked.transfers).toBeGreaterThan(1_200);
  expect(progress.at(-1)?.total).toBe(checked.transfers + checked.entries + checked.messages);
});

test('a restore from an old backup fails the audit, cause first', async () => {
  const backup = await network.backup('A');
  await network.transfer({ from: 'A1', to: 'A2', amount: 1 });
  await network.settled();
  await backup.restore();
  const { violations } = await expectViolations();
  expect(violations[0]).toMatchObject({ kind: 'diverged', node: 'A', queue: 'A>C' });
});

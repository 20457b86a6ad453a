import { expect, onTestFinished, test } from 'vitest';
import { NodeDatabases } from '../../services/console/databases.ts';
import { transferTimeline } from '../../shared/history/timeline.ts';
import { readStatement } from '../../shared/postgres/accounts.ts';
import { PostgresHistory } from '../../shared/postgres/history.ts';
import { findTransfers } from '../../shared/postgres/transfers.ts';
import { banksOnly, networkForTest, openAccount } from './support/networks.ts';

test('no list, statement or timeline reads the history that came after its rows, or before them', async () => {
  const network = await networkForTest(banksOnly);
  const databases = new NodeDatabases(network.control, 60_000);
  onTestFinished(() => databases.close());
  const quiet = await openAccount(network, 'A');
  await network.inject({ type: 'stop', node: 'B' });
  await network.transfer({ id: 'stuck', from: quiet, to: 'A2', amount: 1 });
  await network.transfer({ id: 'refused', from: 'alice', to: 'bob', amount: 9_000 });
  await network.batch(
    Array.from({ length: 5_000 }, (_, index) => ({ id: `t${index}`, from: 'A1', to: 'bob', amount: 1 })),
  );
  await network.client.getTransfer('t4999', { waitSeconds: 90 });

  // Counts the rows that each part of a plan handled, kept or not.
  const rowsIn = (plan) =>
    plan['Actual Loops'] * (plan['Actual Rows'] + (plan['Rows Removed by Filter'] ?? 0)) +
    (plan.Plans ?? []).reduce((sum, part) => sum + rowsIn(part), 0);
  const counting = (node) => (sql, values) =>
    databases.read(node, async ({ query }) => {
      const text = sql.text ?? sql;
      const [row] = await query(`EXPLAIN (ANALYZE, FORMAT JSON) ${text}`, values);
      expect(rowsIn(row['QUERY PLAN'][0].Plan), `${text} with ${values}`).toBeLessThan(500);
      return query(sql, values);
    });

  for (const analysed of [false, true]) {
    if (analysed) for (const node of ['A', 'C']) await network.sql(node, 'ANALYZE');
    for (const order of ['oldest', 'newest'] as const) {
      for (const account of [undefined, quiet, 'A1', 'bob']) {
        if (account) await readStatement(counting('A'), account, { order, limit: 10 });
        for (const status of [undefined, 'pending', 'settled', 'refused', 'returned'] as const) {
          await findTransfers(counting('C'), { status, account, order, limit: 10 });
        }
      }
    }
    for (const id of ['stuck', 't2500']) {
      const timeline = await transferTimeline(
        network.definition,
        (node, work) => work(new PostgresHistory(counting(node))),
        id,
      );
      expect(timeline?.steps).toHaveLength(2);
    }
  }
});

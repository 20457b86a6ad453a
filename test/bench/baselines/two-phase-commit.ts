import { bankOf, openLedger } from './ledger.ts';

const post = {
  name: 'post',
  text: `
    WITH account AS (UPDATE accounts SET balance = balance + $3 WHERE id = $1 RETURNING balance)
    INSERT INTO entries (account, reference, amount, balance) SELECT $1, $2, $3, balance FROM account`,
};

const decide = {
  name: 'decide',
  text: 'INSERT INTO transfers (id, payer, payee, amount) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING',
};

/** Presumed abort: the transfer's row is the coordinator's only write, and both its decision and its key. */
export function twoPhaseCommit(postgresUrl) {
  const pools = Object.fromEntries(['a', 'b', 'c'].map((bank) => [bank, openLedger(postgresUrl, 'twophase', bank)]));
  let transactions = 0;

  async function transfer({ id, from, to, amount }) {
    const legs = [
      { account: from, change: -amount },
      { account: to, change: amount },
    ].sort((one, other) => (one.account < other.account ? -1 : 1));
    const branches = [];
    // Locks are taken in bank order, because no database could see a deadlock across two.
    for (const { account, change } of legs) {
      const client = await pools[bankOf(account)].connect();
      await Promise.all([client.query('BEGIN'), client.query({ ...post, values: [account, id, change] })]);
      branches.push({ client, name: `'${process.pid}-${++transactions}'` });
    }
    const onBoth = (verb) => Promise.all(branches.map(({ client, name }) => client.query(`${verb} ${name}`)));
    await onBoth('PREPARE TRANSACTION');
    const { rowCount } = await pools.c.query({ ...decide, values: [id, from, to, amount] });
    await onBoth(rowCount === 1 ? 'COMMIT PREPARED' : 'ROLLBACK PREPARED');
    for (const { client } of branches) client.release();
  }

  return { transfer, close: () => Promise.all(Object.values(pools).map((pool) => pool.end())) };
}

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { nodeFlags } from '../../../services/supervisor/nodes/node-processes.ts';
import { httpSender, until } from '../rig/load.ts';
import { openingCents } from '../rig/workload.ts';
import { createLedgers, ledgerUrl, openLedger } from './ledger.ts';

const roles = { twophase: ['twophase'], textbook: ['textbook', 'a', 'b'] };

/** Starts a baseline, with the same few methods as `startQueuebank`. */
export async function startBaseline({ postgresUrl, redisUrl }, system) {
  await createLedgers(postgresUrl, system);
  // What helps queuebank's nodes should help the others too.
  const execArgv = [...process.execArgv, ...nodeFlags];
  const children = roles[system].map(() => fork(new URL('process.ts', import.meta.url), { execArgv }));
  const [[{ url }]] = await Promise.all(
    children.map((child, index) => {
      child.send({ role: roles[system][index], postgresUrl, redisUrl });
      return once(child, 'message');
    }),
  );
  const http = httpSender(url);
  const banks = ['a', 'b'].map((bank) => openLedger(postgresUrl, system, bank));
  const atBoth = (sql) => Promise.all(banks.map(async (bank) => BigInt((await bank.query(sql)).rows[0].value)));
  let accepted = 0n;
  return {
    http,
    bankUrls: ['a', 'b'].map((bank) => ledgerUrl(postgresUrl, system, bank)),
    async settled(more = 0) {
      accepted += BigInt(more);
      // Counting rows would cost the baseline time. `check` counts them once the clock has stopped.
      const begun = 'SELECT last_value AS value FROM entries_position_seq';
      await until(async () => (await atBoth(begun)).every((count) => count >= accepted));
      // The last entries have their numbers, but may not have committed. This lock waits for them.
      await Promise.all(banks.map((bank) => bank.query('DO $$ BEGIN LOCK entries IN SHARE MODE; END $$')));
    },
    async check() {
      const entries = await atBoth('SELECT count(*) AS value FROM entries');
      const [atA, atB] = await atBoth('SELECT sum(balance) AS value FROM accounts');
      if (entries.some((count) => count !== accepted) || atA + atB !== 2_000n * openingCents) {
        throw new Error(`The books of ${system} are wrong`);
      }
    },
    async close() {
      await Promise.all([http.close(), ...banks.map((bank) => bank.end())]);
      for (const child of children) child.disconnect();
    },
  };
}

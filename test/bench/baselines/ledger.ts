import pg from 'pg';
import { databaseUrl, queryOnce } from '../rig/servers.ts';
import { openingCents } from '../rig/workload.ts';

// Both baselines keep what queuebank keeps: each transfer under its key, and entries with running balances.

const clearingTables = `
  CREATE TABLE transfers (id text COLLATE "C" PRIMARY KEY, payer text NOT NULL, payee text NOT NULL,
                          amount bigint NOT NULL, at timestamptz NOT NULL DEFAULT now());
  CREATE TABLE outbox (id bigserial PRIMARY KEY, transfer text NOT NULL, account text NOT NULL, amount bigint NOT NULL)`;

const bankTables = (bank) => `
  CREATE TABLE accounts (id text COLLATE "C" PRIMARY KEY, balance bigint NOT NULL) WITH (fillfactor = 50);
  CREATE TABLE entries (position bigserial, account text COLLATE "C", reference text NOT NULL, amount bigint NOT NULL,
                        balance bigint NOT NULL, at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (account, position));
  CREATE TABLE inbox (message bigint PRIMARY KEY);
  INSERT INTO accounts SELECT '${bank}' || n, ${openingCents} FROM generate_series(0, 999) AS n;
  ANALYZE accounts`;

export const ledgerUrl = (postgresUrl, system, bank) => databaseUrl(postgresUrl, `${system}_${bank}`);

export async function createLedgers(postgresUrl, system) {
  for (const bank of ['a', 'b', 'c']) {
    await queryOnce(postgresUrl, `CREATE DATABASE ${system}_${bank}`);
    await queryOnce(ledgerUrl(postgresUrl, system, bank), bank === 'c' ? clearingTables : bankTables(bank));
  }
}

export function openLedger(postgresUrl, system, bank) {
  const connectionString = ledgerUrl(postgresUrl, system, bank);
  return new pg.Pool({ connectionString, max: 32, pipeline: true, idleTimeoutMillis: 0 });
}

/** Account `a17` is at bank `a`. */
export const bankOf = (account) => account[0];

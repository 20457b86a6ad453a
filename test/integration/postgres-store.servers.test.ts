import { randomUUID } from 'node:crypto';
import { inject, onTestFinished } from 'vitest';
import { Database } from '../../shared/runtime/postgres/database.ts';
import { PostgresStore, storeSettings } from '../../shared/runtime/postgres/postgres-store.ts';
import { prepareDatabase } from '../../shared/runtime/postgres/prepare.ts';
import { simulatedNetwork } from '../../shared/sim/workload.ts';
import { testStore } from '../sim/store-conformance.ts';

testStore(async (node) => {
  const url = new URL(inject('backend')?.shared?.postgres ?? '');
  url.pathname = `/store_${randomUUID().slice(0, 8)}`;
  const options = { url: url.href, embedded: false };
  await prepareDatabase(options, simulatedNetwork, node);
  const database = new Database({ ...options, settings: storeSettings, queryTimeoutMs: 60_000 });
  onTestFinished(() => database.close());
  return new PostgresStore(database);
});

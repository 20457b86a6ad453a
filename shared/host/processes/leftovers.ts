import { rm } from 'node:fs/promises';
import pLimit from 'p-limit';
import type { BrokerSettings } from '../../control/node-process.ts';
import type { NodeId } from '../../model/network.ts';

const dropsAtOnce = 5;

/** Something temporary, described as plain data so that the clean-up process (reaper.ts) can remove it too. */
export type Leftover =
  | { readonly type: 'directory'; readonly path: string }
  | { readonly type: 'databases'; readonly serverUrl: string; readonly names: readonly string[] }
  | { readonly type: 'queues'; readonly broker: BrokerSettings; readonly nodes: readonly NodeId[] };

/** The drivers are imported only when needed, because the clean-up process seldom has work and should stay small. */
export async function removeLeftover(leftover: Leftover): Promise<void> {
  switch (leftover.type) {
    case 'directory':
      return rm(leftover.path, { recursive: true, force: true, maxRetries: 5 });
    case 'databases':
      return dropDatabases(leftover.serverUrl, leftover.names);
    case 'queues': {
      const { wipeBroker } = await import('../../bullmq/wipe.ts');
      // If Redis is down, the jobs stay in it. They do no harm, so the error is ignored.
      return wipeBroker(leftover.broker, leftover.nodes).catch(() => {});
    }
  }
}

async function dropDatabases(url: string, names: readonly string[]): Promise<void> {
  const { default: pg } = await import('pg');
  const { Database } = await import('../../postgres/database.ts');
  const server = new Database({ url, embedded: false, queryTimeoutMs: 60_000, maxConnections: dropsAtOnce });
  try {
    // Each drop waits for a checkpoint. Sent together, they share one.
    await pLimit(dropsAtOnce).map(names, (name) =>
      server.query(`DROP DATABASE IF EXISTS ${pg.escapeIdentifier(name)} WITH (FORCE)`),
    );
  } finally {
    await server.close();
  }
}

import pg from 'pg';
import { onTestFinished } from 'vitest';
import type { TestNetwork } from '../../../services/test-kit/index.ts';

/** A session of the test's own on a node's database, for holding locks. `database` picks another on that server. */
export async function sessionOn(network: TestNetwork, node: string, database?: string): Promise<pg.Client> {
  const url = new URL(network.control.databaseUrls.get(node) as string);
  if (database) url.pathname = database;
  const session = new pg.Client(url.href).on('error', () => {});
  await session.connect();
  onTestFinished(() => session.end());
  return session;
}

export function databaseOf(network: TestNetwork, node: string): string {
  return new URL(network.control.databaseUrls.get(node) as string).pathname.slice(1);
}

/** Waits until so many sessions of a node's database are blocked on locks. */
export async function blocked(network: TestNetwork, node: string, sessions: number): Promise<void> {
  const waiting = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
  await network.until(
    `${sessions} blocked on ${node}`,
    async () => (await network.sql(node, waiting)).length >= sessions,
  );
}

/** The nodes must be stopped. They create their databases again when they start. */
export async function dropDatabases(network: TestNetwork): Promise<void> {
  await Promise.all(
    [...network.control.databaseUrls.keys()].map(async (node) => {
      const server = await sessionOn(network, node, 'postgres');
      await server.query(`DROP DATABASE ${databaseOf(network, node)} WITH (FORCE)`);
      await server.end();
    }),
  );
}

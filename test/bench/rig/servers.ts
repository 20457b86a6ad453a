import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { startPostgres } from '../../../shared/host/servers/postgres.ts';
import { startRedis } from '../../../shared/host/servers/redis.ts';

export function databaseUrl(serverUrl, name) {
  return Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
}

export async function queryOnce(url, sql, values = []) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql, values).finally(() => client.end())).rows;
}

/** Runs `work` with a throw-away PostgreSQL and Redis, set up as `--servers` does it. `defer` adds a clean-up. */
export async function withServers(work) {
  const directory = await mkdtemp(join(tmpdir(), 'queuebank-bench-'));
  const cleanUps = [() => rm(directory, { recursive: true, force: true })];
  const defer = (resource) => {
    cleanUps.push(() => resource.close());
    return resource;
  };
  try {
    const settings = { max_prepared_transactions: 200, track_commit_timestamp: 'on' };
    const postgres = defer(await startPostgres({ directory: join(directory, 'postgres'), settings }));
    const redis = defer(await startRedis({ directory: join(directory, 'redis') }));
    const [server] = await queryOnce(
      postgres.url,
      `SELECT current_setting('fsync') AS fsync, current_setting('synchronous_commit') AS commit,
              current_setting('server_version') AS version`,
    );
    if (server.fsync !== 'on' || server.commit !== 'on') throw new Error('Commits are not durable');
    console.log(`PostgreSQL ${server.version} with fsync and synchronous_commit on, Node ${process.version}`);
    await work({ directory, postgresUrl: postgres.url, redisUrl: redis.url, defer });
  } finally {
    for (const cleanUp of cleanUps.toReversed()) await cleanUp();
  }
}

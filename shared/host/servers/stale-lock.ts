import { randomUUID } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';

const answerWithinMs = 3_000;
const startingOrStopping = '57P03';

/**
 * Removes a `postmaster.pid` that is out of date. PostgreSQL trusts that file as long as any process has the id in it,
 * but after a power cut, or in a copied folder, that is an unrelated process. So the server on the file's port is asked
 * whether it uses this folder. If it does, it was left over from an earlier run, and is stopped. The caller must hold
 * the lock on the data directory.
 */
export async function clearStaleLock(cluster: string, urlAt: (port: number) => string): Promise<void> {
  const lockFile = join(cluster, 'postmaster.pid');
  const lines = await readFile(lockFile, 'utf8').catch(() => undefined);
  if (lines === undefined) return;
  const [pid = 0, , , port = 0] = lines.split('\n').map(Number);
  const server = pid > 0 && port > 0 && port < 65_536 ? await askServer(urlAt(port), cluster) : 'none';
  if (server === 'ours') process.kill(pid, 'SIGINT');
  // Removing the file is safe: if processes of an old server remain, their shared memory stops a new one starting.
  else if (server === 'none') await rm(lockFile, { force: true });
}

async function askServer(url: string, cluster: string): Promise<'ours' | 'busy' | 'none'> {
  const mark = `mark-${randomUUID()}`;
  const limits = { connectionTimeoutMillis: answerWithinMs, query_timeout: answerWithinMs };
  const client = new pg.Client({ connectionString: url, ssl: false, ...limits }).on('error', () => {});
  try {
    await client.connect();
    await writeFile(join(cluster, mark), '');
    const { rows } = await client.query('SELECT size FROM pg_stat_file($1, true)', [mark]);
    return rows[0].size === null ? 'none' : 'ours';
  } catch (error) {
    return (error as pg.DatabaseError).code === startingOrStopping ? 'busy' : 'none';
  } finally {
    await rm(join(cluster, mark), { force: true });
    void client.end();
  }
}

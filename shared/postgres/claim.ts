import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { connectionStringOf } from './database.ts';

// A claim keeps two networks from using the same databases. It is an advisory lock, which the server releases however
// its holder ends. Such a lock belongs to one database, and the other network may have connected to a different one. So
// each takes the lock in shared mode, and then searches the whole server for other holders.

const takeClaim = `SELECT pg_advisory_lock_shared(hashtext('queuebank network') & 2147483647, hashtext($1) & 2147483647)`;

const findRivals = `
  SELECT FROM pg_locks
  WHERE locktype = 'advisory' AND pid <> pg_backend_pid() AND objsubid = 2
    AND classid::bigint = hashtext('queuebank network') & 2147483647 AND objid::bigint = hashtext($1) & 2147483647`;

/** If the lock holder's machine loses power, its connection stays open. These settings close it in about 10 s. */
const noticeSilence = `
  SELECT set_config(name, value, false)
  FROM (VALUES ('tcp_keepalives_idle', '5'), ('tcp_keepalives_interval', '2'), ('tcp_keepalives_count', '3'),
               ('idle_session_timeout', '0')) AS wanted (name, value)
  JOIN pg_settings USING (name)`;

const timeoutMs = 10_000;
/** How long to keep trying for the claim, as the server may not have noticed yet that the last holder has gone. */
const waitLimitMs = 1_000;
/** The connection is otherwise idle, so only TCP keep-alive shows the holder that the server has dropped it. */
const keepAliveInitialDelayMillis = 5_000;
const reclaimAfterMs = 200;
/** How long to try to regain a lost claim. The rival may be our own dead connection, so this outlasts its time-out. */
const yieldAfterMs = 20_000;

/**
 * After an outage of the server, a network that is starting waits this long, so that running networks can renew their
 * claims first.
 */
export const reclaimWithinMs = 5 * reclaimAfterMs;

/**
 * Claims a network's name on a server, until the returned function is called. Returns undefined if another network
 * holds the name. `lost` is called if another network takes the name during an outage.
 */
export async function claimName(url: string, name: string, lost: () => void): Promise<(() => void) | undefined> {
  let holder = await tryClaim(url, name);
  for (const deadlineMs = performance.now() + waitLimitMs; !holder && performance.now() < deadlineMs; ) {
    // Two networks that start together both withdraw. A random pause lets one of them get the claim on the next try.
    await sleep(20 + Math.random() * 100);
    holder = await tryClaim(url, name);
  }
  if (!holder) return undefined;

  let released = false;
  async function reclaim(): Promise<void> {
    let unopposedAtMs = performance.now();
    for (holder = undefined; !holder && !released; ) {
      await sleep(reclaimAfterMs, undefined, { ref: false });
      try {
        holder = await tryClaim(url, name);
      } catch {
        unopposedAtMs = performance.now();
      }
      if (!holder && !released && performance.now() - unopposedAtMs > yieldAfterMs) return lost();
    }
    if (released) holder?.connection.stream.destroy();
    else holder?.once('end', reclaim);
  }
  holder.once('end', reclaim);
  return () => {
    released = true;
    holder?.connection.stream.destroy();
  };
}

async function tryClaim(url: string, name: string): Promise<pg.Client | undefined> {
  const limits = { connectionTimeoutMillis: timeoutMs, query_timeout: timeoutMs, keepAliveInitialDelayMillis };
  const client = new pg.Client({ connectionString: connectionStringOf(url), keepAlive: true, ...limits });
  client.on('error', () => {});
  let isAlone = false;
  try {
    await client.connect();
    await client.query(noticeSilence);
    await client.query(takeClaim, [name]);
    isAlone = (await client.query(findRivals, [name])).rowCount === 0;
    return isAlone ? client : undefined;
  } finally {
    if (!isAlone) void client.end();
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { queryOnce } from './servers.ts';
import { randomTransfers } from './workload.ts';

const gapMs = 40;

const commitTimes = `
  SELECT reference, extract(epoch FROM pg_xact_commit_timestamp(xmin))::float8 * 1000 AS ms
  FROM entries WHERE account = ANY ($1) AND reference = ANY ($2)`;

/** Sends transfers far enough apart that each travels alone. */
export async function sendAlone(system, count) {
  const next = randomTransfers();
  for (let sent = 0; sent < count; sent++) await sleep(4).then(() => system.http.one(next()));
  await system.settled(count);
}

/** From each request to the later of its two legs' commits, by PostgreSQL's own commit times, so nothing polls. */
export async function idleLatenciesMs(system, count) {
  const transfers = Array.from({ length: count }, randomTransfers());
  const sentMs = new Map();
  for (const transfer of transfers) {
    await sleep(gapMs);
    sentMs.set(transfer.id, performance.timeOrigin + performance.now());
    await system.http.one(transfer);
  }
  await system.settled(count);
  const keys = [transfers.flatMap(({ from, to }) => [from, to]), [...sentMs.keys()]];
  const legs = (await Promise.all(system.bankUrls.map((url) => queryOnce(url, commitTimes, keys)))).flat();
  return [...sentMs].map(
    ([id, ms]) => Math.max(...legs.filter((leg) => leg.reference === id).map((leg) => leg.ms)) - ms,
  );
}

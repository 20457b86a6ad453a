import { existsSync } from 'node:fs';
import { chmod, chown, mkdir, stat } from 'node:fs/promises';
import { join } from 'node:path';

/** Folders that PostgreSQL needs in its data directory even while they are empty. */
const oftenEmpty = [
  ...['commit_ts', 'dynshmem', 'notify', 'replslot', 'serial', 'snapshots', 'stat', 'stat_tmp', 'tblspc', 'twophase'],
  ...['logical/mappings', 'logical/snapshots'],
].map((name) => `pg_${name}`);

/**
 * Repairs a PostgreSQL or PGlite data directory that was copied. `cp -r` makes it readable by other users, and git,
 * cloud drives and some archivers leave out empty folders. In either case PostgreSQL refuses to start.
 */
export async function mendClusterFolder(cluster: string): Promise<void> {
  if (!existsSync(join(cluster, 'PG_VERSION'))) throw new Error('it has no file PG_VERSION');
  // The error is ignored because some file systems have no permission bits.
  await chmod(cluster, 0o700).catch(() => {});
  const { uid, gid } = await stat(cluster);
  for (const path of oftenEmpty.map((name) => join(cluster, name)).filter((path) => !existsSync(path))) {
    await mkdir(path, { mode: 0o700 });
    if (process.getuid?.() === 0) await chown(path, uid, gid);
  }
}

import { existsSync } from 'node:fs';
import { chmod, chown, mkdir, stat } from 'node:fs/promises';
import { join } from 'node:path';

/** PostgreSQL needs these even while they are empty. */
const oftenEmpty = [
  ...['commit_ts', 'dynshmem', 'notify', 'replslot', 'serial', 'snapshots', 'stat', 'stat_tmp', 'tblspc', 'twophase'],
  ...['logical/mappings', 'logical/snapshots'],
].map((name) => `pg_${name}`);

/**
 * Undoes what a copy does to the folder of a PostgreSQL or a PGlite. `cp -r` opens it to other users, and git, cloud
 * drives and some archivers leave out empty folders. With either, PostgreSQL refuses to start.
 */
export async function mendClusterFolder(cluster: string): Promise<void> {
  if (!existsSync(join(cluster, 'PG_VERSION'))) throw new Error('it has no file PG_VERSION');
  // Some file systems have no modes.
  await chmod(cluster, 0o700).catch(() => {});
  const { uid, gid } = await stat(cluster);
  for (const path of oftenEmpty.map((name) => join(cluster, name)).filter((path) => !existsSync(path))) {
    await mkdir(path, { mode: 0o700 });
    if (process.getuid?.() === 0) await chown(path, uid, gid);
  }
}

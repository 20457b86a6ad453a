import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { constants, copyFileSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { access, mkdir, readFile, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { UsageError } from '../../model/errors.ts';
import { migrations } from '../../postgres/migrate.ts';
import { packageRoot } from '../../runtime/package-root.ts';
import { forkProgram } from '../processes/child.ts';
import { discard, removeAtExit, startReaper } from '../processes/reaper.ts';
import { renameDurably, renameWithRetries } from '../storage/durability.ts';

/** Turns off V8's optimizing compiler, which would spend seconds and hundreds of MB on PostgreSQL's WebAssembly. */
export const engineFlags = ['--liftoff-only'];

/** What a new database holds: nothing, a node's tables, or BullMQ's. */
export type Template = 'empty' | 'node' | 'broker';

export interface EmbeddedDatabase {
  readonly name: string;
  readonly template?: Template;
  /** Whether commits wait until their data is on the disk. */
  readonly durable?: boolean;
}

/** Makes these databases in `directory`. Copying one is far quicker than setting it up and migrating it. */
export async function createDatabases(directory: string, databases: readonly EmbeddedDatabase[]): Promise<void> {
  if (databases.length === 0) return;
  const templates = await templatesPath(directory);
  if (!existsSync(templates)) await makeTemplates(templates);
  const unfinished = (name: string): string => join(directory, `${name}.unfinished`);
  const erase = (name: string): Promise<void> => rm(unfinished(name), { recursive: true, force: true });
  try {
    for (const { name, template = 'empty' } of databases) {
      await erase(name);
      copyFolder(join(templates, template), unfinished(name));
    }
  } catch (error) {
    await Promise.all(databases.map(({ name }) => erase(name)));
    throw error;
  }
  await Promise.all(
    databases.map(({ name, durable }) =>
      (durable ? renameDurably : renameWithRetries)(unfinished(name), join(directory, name)),
    ),
  );
}

export async function forgetTemplates(directory: string): Promise<void> {
  await rm(await templatesPath(directory), { recursive: true, force: true });
}

/**
 * Copies synchronously, which is several times faster for hundreds of small files. `cpSync` is avoided because on
 * Windows it crashes some releases of Node if a path is not ASCII.
 */
export function copyFolder(from: string, to: string): void {
  mkdirSync(to, { mode: 0o700 });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    (entry.isDirectory() ? copyFolder : copyFileSync)(join(from, entry.name), join(to, entry.name));
  }
}

/** The templates' folder. Its name hashes the migrations and library versions, so an upgrade makes new templates. */
async function templatesPath(directory: string): Promise<string> {
  const { resolve } = createRequire(import.meta.url);
  const hash = createHash('sha256').update(JSON.stringify(migrations));
  hash.update(await readFile(join(resolve('@electric-sql/pglite'), '../../package.json')));
  hash.update(await readFile(resolve('bullmq/package.json')));
  return join(await cacheFolder(directory), `templates-${hash.digest('hex').slice(0, 8)}`);
}

async function makeTemplates(path: string): Promise<void> {
  const unfinished = { type: 'directory', path: `${path}.${randomUUID().slice(0, 8)}` } as const;
  const [reap] = await Promise.all([startReaper(), removeAtExit(unfinished)]);
  const maker = forkProgram('shared/host/pglite/template-main.js', 'ignore', engineFlags, [unfinished.path, path]);
  reap(maker, 'SIGKILL');
  await once(maker, 'exit');
  await discard(unfinished);
  if (existsSync(path)) return;
  throw new UsageError(
    `PGlite could not set up a database. It needs about 1 GB of memory, and 100 MB in ${dirname(path)}.`,
  );
}

/** Where templates are cached: in the package, for all networks, or in `directory` if the package is read-only. */
async function cacheFolder(directory: string): Promise<string> {
  const shared = join(packageRoot, 'node_modules', '.cache', 'queuebank');
  try {
    await mkdir(shared, { recursive: true });
    await access(shared, constants.W_OK);
    return shared;
  } catch {
    return directory;
  }
}

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { constants, copyFileSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { access, mkdir, readFile, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import { packageRoot } from '../../../shared/runtime/package-root.ts';
import { forkProgram } from '../processes/child.ts';
import { discard, entrust, startReaper } from '../processes/reaper.ts';
import { renameDurably, renamePatiently } from '../storage/durability.ts';

/** Optimising all of PostgreSQL's WebAssembly would take seconds and hundreds of megabytes. */
export const engineFlags = ['--liftoff-only'];

/** Makes a database in `directory` for each name. Copying is far quicker than setting one up. */
export async function createDatabases(
  directory: string,
  names: readonly string[],
  durable: readonly string[],
): Promise<void> {
  if (names.length === 0) return;
  const template = await templatePath(directory);
  if (!existsSync(template)) await makeTemplate(template);
  const unfinished = (name: string): string => join(directory, `${name}.unfinished`);
  const erase = (name: string): Promise<void> => rm(unfinished(name), { recursive: true, force: true });
  try {
    for (const name of names) {
      await erase(name);
      copyFolder(template, unfinished(name));
    }
  } catch (error) {
    await Promise.all(names.map(erase));
    throw error;
  }
  await Promise.all(
    names.map((name) =>
      (durable.includes(name) ? renameDurably : renamePatiently)(unfinished(name), join(directory, name)),
    ),
  );
}

export async function forgetTemplate(directory: string): Promise<void> {
  await rm(await templatePath(directory), { recursive: true, force: true });
}

/**
 * Hundreds of small files, which an asynchronous copy takes several times as long over.
 * On Windows, `cpSync` kills some releases of Node if a path is not ASCII.
 */
function copyFolder(from: string, to: string): void {
  mkdirSync(to, { mode: 0o700 });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    (entry.isDirectory() ? copyFolder : copyFileSync)(join(from, entry.name), join(to, entry.name));
  }
}

async function templatePath(directory: string): Promise<string> {
  const manifest = join(createRequire(import.meta.url).resolve('@electric-sql/pglite'), '../../package.json');
  const { version } = JSON.parse(await readFile(manifest, 'utf8'));
  return join(await cacheFolder(directory), `template-${version}`);
}

async function makeTemplate(template: string): Promise<void> {
  const unfinished = { type: 'directory', path: `${template}.${randomUUID().slice(0, 8)}` } as const;
  const [reap] = await Promise.all([startReaper(), entrust(unfinished)]);
  const maker = forkProgram('supervisor/embedded/template-main.js', 'ignore', engineFlags, [unfinished.path, template]);
  reap(maker, 'SIGKILL');
  await once(maker, 'exit');
  await discard(unfinished);
  if (existsSync(template)) return;
  throw new UsageError(
    `PGlite could not set up a database. It needs about 1 GB of memory, and 50 MB in ${dirname(template)}.`,
  );
}

/** Shared by every network, unless the package is installed where this user cannot write. */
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

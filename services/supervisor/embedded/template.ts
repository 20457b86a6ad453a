import { once } from 'node:events';
import { constants, cpSync, existsSync } from 'node:fs';
import { access, mkdir, readFile, rename, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Refusal } from '../../../shared/model/refusal.ts';
import { packageRoot } from '../../../shared/runtime/package-root.ts';
import { forkProgram } from '../processes/child.ts';
import { renameDurably } from '../storage/durability.ts';

/** Optimising all of PostgreSQL's WebAssembly would take seconds and hundreds of megabytes. */
export const engineFlags = ['--liftoff-only'];

/** Gives each name a database in `directory`, unless it has one. Copying is far quicker than setting one up. */
export async function createMissingDatabases(
  directory: string,
  names: readonly string[],
  durable: boolean,
): Promise<void> {
  const missing = names.map((name) => join(directory, name)).filter((path) => !existsSync(path));
  if (missing.length === 0) return;
  const template = await findTemplate(directory);
  for (const path of missing) {
    await rm(`${path}.unfinished`, { recursive: true, force: true });
    // Hundreds of small files, which the asynchronous copy takes several times as long over.
    cpSync(template, `${path}.unfinished`, { recursive: true });
  }
  await Promise.all(missing.map((path) => (durable ? renameDurably : rename)(`${path}.unfinished`, path)));
}

async function findTemplate(directory: string): Promise<string> {
  const manifest = join(createRequire(import.meta.url).resolve('@electric-sql/pglite'), '../../package.json');
  const { version } = JSON.parse(await readFile(manifest, 'utf8'));
  const template = join(await cacheFolder(directory), `template-${version}`);
  if (existsSync(template)) return template;
  const maker = forkProgram('supervisor/embedded/template-main.js', 'inherit', engineFlags, [template]);
  await once(maker, 'exit');
  if (!existsSync(template)) throw new Refusal('PGlite could not set up a database. It needs about 1 GB of memory.');
  return template;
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

import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { UsageError } from '../../model/errors.ts';

/** Packages that keep their programs off the PATH, as `[parent, versioned folder]`. */
const versionedLayouts: readonly (readonly [string, RegExp])[] = [
  ['/usr/lib/postgresql', /^\d+$/],
  ['/usr', /^pgsql-\d+$/],
  ['/opt/homebrew/opt', /^postgresql(@\d+)?$/],
  ['/usr/local/opt', /^postgresql(@\d+)?$/],
  ['/home/linuxbrew/.linuxbrew/opt', /^postgresql(@\d+)?$/],
  ['/Applications/Postgres.app/Contents/Versions', /^\d+$/],
];

/** The folder that holds `initdb` and `postgres`: of any version, or of the `major` one that stored data needs. */
export function findPostgres(major?: string): string | undefined {
  return [...searchPath(), ...versionedLayouts.flatMap(newestFirst)]
    .filter((folder) => isProgram(join(folder, 'initdb')) && isProgram(join(folder, 'postgres')))
    .find((folder) => major === undefined || majorVersionIn(folder) === major);
}

function majorVersionIn(folder: string): string | undefined {
  return /\d+/.exec(spawnSync(join(folder, 'postgres'), ['--version'], { encoding: 'utf8' }).stdout)?.[0];
}

/** The path of `redis-server`, or of Valkey's equivalent. */
export function findRedis(): string | undefined {
  return ['redis-server', 'valkey-server']
    .flatMap((name) => searchPath().map((folder) => join(folder, name)))
    .find(isProgram);
}

export function hasServerBinaries(): boolean {
  return findPostgres() !== undefined && findRedis() !== undefined;
}

export function notInstalled(
  server: 'PostgreSQL' | 'Redis',
  otherWay = 'leave out --servers to run embedded',
): UsageError {
  if (process.platform === 'win32')
    return new UsageError(`${server} cannot be started on Windows. Use WSL, or ${otherWay}.`);
  return new UsageError(
    `${server} is not installed. Run "apt install postgresql redis-server", "brew install postgresql@17 redis" or ` +
      `"conda install -c conda-forge postgresql redis-server", or ${otherWay}.`,
  );
}

function searchPath(): string[] {
  const { PATH = '', CONDA_PREFIX } = process.env;
  return [...PATH.split(delimiter).filter(Boolean), ...(CONDA_PREFIX ? [join(CONDA_PREFIX, 'bin')] : [])];
}

function newestFirst([parent, pattern]: readonly [string, RegExp]): string[] {
  if (!existsSync(parent)) return [];
  return readdirSync(parent)
    .filter((name) => pattern.test(name))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((name) => join(parent, name, 'bin'));
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

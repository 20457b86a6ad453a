// Plain JavaScript with no imports but Node's own: this runs before anything is installed or built.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  chmodSync,
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

const stampFile = join(root, 'dist', '.built');

function readJson(...path) {
  const file = join(root, ...path);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

function fail(line) {
  console.error(`error: ${line}`);
  process.exit(1);
}

/** Its output goes to stderr, so that the output of what runs afterwards stays clean. */
function runNode(what, script, ...args) {
  const { status } = spawnSync(process.execPath, [script, ...args], { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) fail(`${what} failed.`);
}

/** Whether every direct dependency is there, in the version that the lock file names. */
export function isInstalled() {
  const { dependencies, devDependencies } = readJson('package.json');
  const locked = readJson('package-lock.json')?.packages ?? {};
  return Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
    const installed = readJson('node_modules', name, 'package.json')?.version;
    return installed && installed === (locked[`node_modules/${name}`]?.version ?? installed);
  });
}

export function installIfMissing() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) fail(`queuebank needs Node 20.19 or later, not ${process.version}.`);
  if (isInstalled()) return;
  const npm = process.env.npm_execpath;
  if (!npm?.endsWith('npm-cli.js')) fail('Dependencies are missing. Run "npm ci".');
  console.error('Installing dependencies...');
  // No dependency needs its install script. The last two undo what an outer npm may have passed down.
  const flags = ['--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--no-global', '--no-dry-run'];
  runNode('Installing', npm, 'ci', ...flags);
}

function fingerprintOfSources() {
  const inFolder = (folder) => readdirSync(join(root, folder), { recursive: true }).map((path) => join(folder, path));
  const hash = createHash('sha256');
  for (const path of [
    'package.json',
    'tsconfig.json',
    ...['shared', 'services', 'scenarios'].flatMap(inFolder),
  ].sort()) {
    if (statSync(join(root, path)).isFile()) hash.update(path).update(readFileSync(join(root, path)));
  }
  return hash.digest('hex');
}

export function build() {
  const fingerprint = fingerprintOfSources();
  // On Windows, rmSync misses a path that is not ASCII in some releases of Node.
  if (existsSync(stampFile)) unlinkSync(stampFile);
  // Checking types takes twice as long as the rest, and is the job of `npm run typecheck`.
  runNode('Compiling', 'node_modules/typescript/bin/tsc', '--noCheck');
  // npx makes the command executable only the first time that it sees a folder, so it would fail after a second clone there.
  chmodSync(join(root, readJson('package.json').bin.queuebank), 0o755);
  const forPython = 'services/crash-test/adapters/clocks/sitecustomize.py';
  copyFileSync(join(root, forPython), join(root, 'dist', forPython));
  runNode('Building the page', 'node_modules/vite/bin/vite.js', 'build', 'services/page', '--logLevel=warn');
  writeFileSync(stampFile, fingerprint);
}

export function buildIfStale() {
  if (existsSync(stampFile) && readFileSync(stampFile, 'utf8') === fingerprintOfSources()) return;
  console.error('Building...');
  build();
}

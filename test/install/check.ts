// Checks that a fresh clone starts, and that the package works once installed from a tarball and from a git URL.
// Everything happens outside the checkout, in paths with spaces. It needs git and the npm registry.
// Usage: npm run check:install
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packageRoot } from '../../shared/runtime/package-root.ts';
import { blocksOf } from '../docs/pages.ts';
import { Program, step, temporaryFolder } from '../hosting/processes.ts';

const npmCli = process.env.npm_execpath ?? assert.fail('Run this with "npm run check:install".');
const quickly = ['--no-audit', '--no-fund', '--prefer-offline'];
const { devDependencies } = JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8'));

function run(cwd: string, command: string, ...args: string[]): string {
  return execFileSync(command, args, { cwd, encoding: 'utf8', stdio: 'pipe' });
}

const node = (cwd: string, ...args: string[]): string => run(cwd, process.execPath, ...args);

/** A repository of the files as they are now, committed or not. */
function commitWorkingFiles(repository: string): void {
  const listed = run(packageRoot, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const path of listed.filter((path) => path && existsSync(join(packageRoot, path)))) {
    cpSync(join(packageRoot, path), join(repository, path));
  }
  run(repository, 'git', 'init');
  run(repository, 'git', 'add', '.');
  run(repository, 'git', '-c', 'user.name=check', '-c', 'user.email=check@example.com', 'commit', '-m', 'Check');
}

async function checkDemoAndPage(cwd: string, ...args: string[]): Promise<void> {
  const program = new Program(process.execPath, [...args, '--port=0'], { cwd, detached: true });
  try {
    await program.printed(/keep flowing/);
    assert.match(program.output, /NQ1=1, A1=90\.00/);
    const url = await program.consoleUrl();
    const script = (await (await fetch(url)).text()).match(/<script[^>]* src="([^"]+)"/)?.[1];
    const response = await fetch(new URL(script ?? assert.fail('The page has no script.'), url));
    assert.match(`${response.status} ${response.headers.get('content-type')}`, /^200 .*javascript/);
  } finally {
    // To the whole group, as Ctrl-C is.
    if (program.child.exitCode === null) process.kill(-Number(program.child.pid), 'SIGINT');
    await program.status;
  }
}

async function checkInstalled(from: string, project: string, source: string): Promise<void> {
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "type": "module", "private": true }');
  const tools = ['typescript', '@types/node'].map((name) => `${name}@${devDependencies[name]}`);
  await step(`${from}: install`, () =>
    node(project, npmCli, 'install', '--engine-strict', '--allow-git=root', ...quickly, source, ...tools),
  );
  await step(`${from}: the README's links`, () => {
    const installed = join(project, 'node_modules', 'queuebank');
    const links = readFileSync(join(installed, 'README.md'), 'utf8').matchAll(/\]\((?!https?:)([^)#]+)/g);
    for (const [, path] of links) assert(existsSync(join(installed, String(path))), `${path} is not in the package`);
  });

  const bin = join(project, 'node_modules', '.bin', 'queuebank');
  const json = (...args: string[]) => JSON.parse(run(project, bin, ...args, '--json'));
  await step(`${from}: up and the page`, () => checkDemoAndPage(project, bin, 'up', '--demo'));
  await step(`${from}: sim and a shipped scenario`, () => {
    assert.equal(json('sim', '--runs=1', '--transfers=20').ok, true);
    assert.equal(json('run', 'ten-dollars', '--sim').ok, true);
  });
  await step(`${from}: labs`, async () => {
    run(project, bin, 'lab', 'new', json('lab', 'list')[0].id, 'my lab');
    // A starter fails some checks, so the status is 1.
    const grading = new Program(bin, ['lab', 'grade', 'my lab', '--json'], { cwd: project });
    await grading.status;
    assert(JSON.parse(grading.output).tests.some(({ status }: { status: string }) => status === 'passed'));
  });
  await step(`${from}: the client and queuebank/testing, with their types`, () => {
    cpSync(new URL('user-test.ts.txt', import.meta.url), join(project, 'user-test.ts'));
    const flags = ['--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'];
    node(project, 'node_modules/typescript/bin/tsc', ...flags, 'user-test.ts');
    node(project, 'user-test.js');
  });
}

/** With no configuration, and the example that the manual gives. */
function checkJest(project: string): void {
  node(project, npmCli, 'install', ...quickly, '--ignore-scripts', 'jest@30');
  const example = blocksOf('docs/fault-testing.md', 'cjs')[0] ?? assert.fail('The manual has no example for jest.');
  writeFileSync(join(project, 'bank.test.cjs'), example);
  node(project, 'node_modules/jest/bin/jest.js', 'bank.test');
}

const folder = temporaryFolder();
try {
  const [repository, clone] = [join(folder.path, 'repository'), join(folder.path, 'fresh clone')];
  commitWorkingFiles(repository);
  run(folder.path, 'git', 'clone', repository, clone);
  await step('fresh clone: npm start', () => checkDemoAndPage(clone, npmCli, 'start', '--'));
  const tarball = node(clone, npmCli, 'pack', '--silent').trim();
  await checkInstalled('tarball', join(folder.path, 'from tarball'), join(clone, tarball));
  await step('tarball: jest', () => checkJest(join(folder.path, 'from tarball')));
  await checkInstalled('git URL', join(folder.path, 'from git'), `git+${pathToFileURL(repository)}`);
} finally {
  folder.remove();
}

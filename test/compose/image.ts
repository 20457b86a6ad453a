import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packageRoot } from '../../shared/runtime/package-root.ts';
import type { Variables } from './containers.ts';

// Follows the Dockerfile without Docker. Each stage is a root folder that holds Node, npm, bash and this machine's C
// library, with BusyBox for the other tools of Node's slim image. Only `npm ci` is not run: the checkout's packages are
// copied. It mounts things, so it must run in a mount namespace of its own.

export interface Image {
  readonly root: string;
  readonly environment: Variables;
  workdir: string;
  user: string;
}

const uids: Variables = { root: '0', node: '1000' };

const run = (command: string, ...args: string[]): string =>
  execFileSync(command, args, { encoding: 'utf8', stdio: 'pipe' });

/** The command line that runs `command` in the image. */
export function within({ root, workdir, user }: Image, command: readonly string[]): string[] {
  const uid = String(uids[user]);
  return ['unshare', '--root', root, '--wd', workdir, '--setuid', uid, '--setgid', uid, ...command];
}

export function buildImage(dockerfile: string, folder: string): Image {
  const context = copyContext(join(folder, 'context'));
  const stages = new Map<string, Image>();
  let stage!: Image;
  for (const line of readFileSync(dockerfile, 'utf8').split('\n')) {
    const [instruction = '', ...words] = line.split(' ');
    const here = (path: string): string => join(stage.root, stage.workdir, path);
    if (instruction === 'FROM') {
      stage = baseImage(join(folder, `stage-${stages.size}`));
      stages.set(words[2] ?? 'last', stage);
    } else if (instruction === 'WORKDIR') {
      stage.workdir = String(words[0]);
      mkdirSync(here('.'), { recursive: true });
    } else if (instruction === 'ENV') Object.assign(stage.environment, Object.fromEntries([words.join().split('=')]));
    else if (instruction === 'USER') stage.user = String(words[0]);
    else if (instruction === 'COPY') {
      const from = words[0]?.startsWith('--from=') ? stages.get(String(words.shift()).slice(7))?.root : context;
      const target = here(String(words.pop()));
      for (const source of words.map((word) => join(String(from), word))) {
        run('cp', '-a', existsSync(`${source}/.`) ? `${source}/.` : source, target);
      }
    } else if (line.startsWith('RUN npm ci')) run('cp', '-a', join(packageRoot, 'node_modules'), here('.'));
    else if (instruction === 'RUN') {
      const [command = '', ...args] = within(stage, ['/bin/sh', '-c', words.join(' ')]);
      execFileSync(command, args, { env: { ...stage.environment, npm_config_offline: 'true' }, stdio: 'pipe' });
    } else if (!/^(#|EXPOSE|CMD|$)/.test(line)) throw new Error(`Cannot follow the line ${line}`);
  }
  return stage;
}

/** What .dockerignore lets through, as a checkout made under umask 077 would have it. */
function copyContext(context: string): string {
  const rules = readFileSync(join(packageRoot, '.dockerignore'), 'utf8').split('\n');
  const wanted = rules.filter((rule) => rule.startsWith('!')).map((rule) => rule.slice(1));
  mkdirSync(context);
  execFileSync('cp', ['-r', '--parents', ...wanted, context], { cwd: packageRoot });
  run('chmod', '-R', 'go-rwx', context);
  return context;
}

function baseImage(root: string): Image {
  for (const folder of ['bin', 'etc', 'home/node', 'tmp', 'usr/bin', 'usr/local/bin']) {
    mkdirSync(join(root, folder), { recursive: true });
  }
  run('chmod', '1777', join(root, 'tmp'));
  function lend(source: string, target = source): void {
    const path = join(root, target);
    mkdirSync(existsSync(`${source}/.`) ? path : dirname(path), { recursive: true });
    if (!existsSync(path)) writeFileSync(path, '');
    run('mount', '--bind', '-o', 'ro', source, path);
  }
  for (const path of ['/lib', '/lib64', '/usr/lib', '/dev', '/proc'].filter(existsSync)) lend(path);
  lend(process.execPath, '/usr/local/bin/node');
  lend(join(realpathSync(String(process.env.npm_execpath)), '../..'), '/usr/local/npm');
  symlinkSync('/usr/local/npm/bin/npm-cli.js', join(root, 'usr/local/bin/npm'));
  lend(run('which', 'busybox').trim(), '/bin/busybox');
  const tools = run('busybox', '--list').trim().split('\n');
  // The slim image has no wget, so nothing may come to depend on BusyBox's.
  for (const tool of tools.filter((name) => !['busybox', 'wget'].includes(name))) {
    symlinkSync('busybox', join(root, 'bin', tool));
  }
  lend('/bin/bash');
  symlinkSync('/bin/busybox', join(root, 'usr/bin/env'));
  const accounts = Object.entries(uids);
  writeFileSync(join(root, 'etc/passwd'), accounts.map(([name, id]) => `${name}:x:${id}:${id}::/tmp:\n`).join(''));
  writeFileSync(join(root, 'etc/group'), accounts.map(([name, id]) => `${name}:x:${id}:\n`).join(''));
  writeFileSync(join(root, 'etc/hosts'), '127.0.0.1 localhost\n');
  return { root, workdir: '/', user: 'root', environment: { PATH: '/usr/local/bin:/usr/bin:/bin', HOME: '/tmp' } };
}

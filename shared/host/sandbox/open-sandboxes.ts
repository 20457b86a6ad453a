import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { assemble } from '../processes/assemble.ts';
import { listenOnFreePort } from '../processes/free-port.ts';
import { removeDirectory, temporaryDirectory } from '../processes/reaper.ts';
import { LinuxSandboxes } from './linux.ts';
import { NoSandbox, type Sandboxes, type SandboxOptions } from './sandbox.ts';
import { macosSandboxes } from './shared-network.ts';
import { ownFolderPrefix } from './unix-sockets.ts';

/** Gives this system's sandboxes, after proving that they work. Otherwise it throws `NoSandbox`. */
export function openSandboxes(options: SandboxOptions): Promise<Sandboxes> {
  return assemble(async (defer, close): Promise<Sandboxes> => {
    if (process.platform !== 'linux' && process.platform !== 'darwin') throw new NoSandbox('this system has none');
    const folder = await temporaryDirectory(ownFolderPrefix);
    defer(() => removeDirectory(folder));

    const outside = { tcp: createServer(), unix: createServer(), path: join(folder, 'proof') };
    defer(() => [outside.tcp.close(), outside.unix.close()]);
    const port = await listenOnFreePort(outside.tcp);
    await once(outside.unix.listen(outside.path), 'listening');

    const paths = [...options.paths, outside.path];
    const sandboxes = process.platform === 'linux' ? new LinuxSandboxes(folder, { ...options, paths }) : macosSandboxes;
    defer(() => sandboxes.close());
    const ofProof = [`localhost:${port}`, outside.path];
    await proveBlocked(sandboxes, [outside.tcp, outside.unix], [String(port), outside.path]);
    const recorded = await sandboxes.blocked();
    if (sandboxes.seesAttempts && !ofProof.every((address) => recorded.includes(address)))
      throw new NoSandbox('it did not record a connection that it blocked');
    return {
      seesAttempts: sandboxes.seesAttempts,
      hasOwnPorts: sandboxes.hasOwnPorts,
      open: () => sandboxes.open(),
      blocked: async () => (await sandboxes.blocked()).filter((address) => !ofProof.includes(address)),
      close,
    };
  }).catch((error) => {
    throw error instanceof NoSandbox ? new NoSandbox(`No sandbox can be made here: ${withCure(error.message)}`) : error;
  });
}

/**
 * A script that connects to each of its arguments, a port or a path, and exits when all the connections have closed.
 */
const connectToEach = `
  for (const target of process.argv.slice(1)) {
    require('node:net').connect(Number(target) ? { host: '127.0.0.1', port: target } : target).on('error', () => {}).resume();
  }`;

/** Checks that a sandboxed program reaches a server that is exposed to it, and none of the servers outside. */
async function proveBlocked(sandboxes: Sandboxes, outside: readonly Server[], targets: string[]): Promise<void> {
  const exposed = createServer();
  const reached = new Set<Server>();
  for (const server of [exposed, ...outside]) {
    server.on('connection', (socket) => {
      reached.add(server);
      socket.destroy();
    });
  }
  const sandbox = await sandboxes.open();
  try {
    const port = String(await sandbox.expose(exposed));
    const [file, ...args] = sandbox.enter([process.execPath, '-e', connectToEach, port, ...targets], '/');
    const { PATH, LD_LIBRARY_PATH } = process.env;
    await promisify(execFile)(file, args, { env: { PATH, LD_LIBRARY_PATH }, timeout: 60_000 }).catch((error) => {
      throw new NoSandbox(causeOf(error, file));
    });
  } finally {
    sandbox.release();
  }
  if (outside.some((server) => reached.has(server))) throw new NoSandbox('a listener outside it could be reached');
  if (!reached.has(exposed)) throw new NoSandbox('a listener inside it could not be reached');
}

/** Why a program that was meant to make a sandbox failed. */
export function causeOf({ code, stderr }: { code?: unknown; stderr?: unknown }, file: string): string {
  return code === 'ENOENT' ? `${file} is not installed` : String(stderr).trim().split('\n')[0] || `${file} failed`;
}

const isSet = (setting: string, value: string): boolean =>
  existsSync(`/proc/sys/${setting}`) && readFileSync(`/proc/sys/${setting}`, 'utf8').trim() === value;

/** Appends to the cause of a failure the advice on how to fix it on this system. */
export function withCure(cause: string): string {
  return `${cause.replace(/\.$/, '')}. ${cureFor(cause)}`;
}

function cureFor(cause: string): string {
  if (process.platform === 'darwin')
    return 'sandbox-exec does not work inside another sandbox, so run this from an ordinary terminal.';
  if (process.platform !== 'linux') return 'Use Linux, WSL 2 or macOS.';
  if (cause.endsWith('is not installed'))
    return 'Run "sudo apt install bubblewrap iproute2 nftables util-linux", or install those from your distribution.';
  if (isSet('kernel/apparmor_restrict_unprivileged_userns', '1'))
    return 'AppArmor keeps ordinary users from making namespaces, as it does on Ubuntu from 24.04 on. Run "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0".';
  if (isSet('kernel/unprivileged_userns_clone', '0')) return 'Run "sudo sysctl kernel.unprivileged_userns_clone=1".';
  if (isSet('user/max_user_namespaces', '0')) return 'Run "sudo sysctl user.max_user_namespaces=10000".';
  return 'The kernel must allow user and network namespaces, and have nftables. Docker allows them with --privileged.';
}

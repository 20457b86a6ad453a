import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// A Unix socket is reached by its path, so a network namespace does not block it. Each must be found, and hidden.

/** The folders in which sandboxes keep sockets of their own start with this. */
export const ownFolderPrefix = '/tmp/queuebank-sandbox-';

const mostMountTries = 5;
const searchDepth = 3;
const notSearched = /^(node_modules|\.git|\.?venv|site-packages|vendor)$/;

/** The C library and the runtimes connect to these unasked, so a connection to one says nothing about a program. */
const systemSockets =
  /^\/(run\/(systemd|dbus|nscd|nslcd|udev|avahi-daemon|samba|uuidd|user|WSL)|var\/lib\/sss|dev|tmp\/\.(X11|ICE)-unix)\//;

export const belongsToSystem = (path: string): boolean => systemSockets.test(path);

/**
 * Searches these folders, /run and /tmp for sockets. That finds those that the kernel's list (see `currentSockets`)
 * misses: the sockets of containers, and those that were bound by a relative path.
 */
export function socketsUnder(paths: readonly string[]): string[] {
  const search = (path: string, depth: number): string[] =>
    entriesOf(path).flatMap((entry) => {
      const inside = join(path, entry.name);
      if (entry.isSocket()) return [inside];
      return entry.isDirectory() && depth > 1 && !notSearched.test(entry.name) ? search(inside, depth - 1) : [];
    });
  return [...paths, ...[...paths, '/run', '/tmp'].flatMap((path) => search(path, searchDepth))];
}

/** The real paths of the sockets that exist now. */
export function currentSockets(candidates: readonly string[]): string[] {
  const bound = readFileSync('/proc/net/unix', 'utf8').match(/(?<= )\/.*/g) ?? [];
  return [...new Set([...new Set([...bound, ...candidates])].flatMap((path) => socketAt(path)?.realPath ?? []))];
}

/** A socket, and the file that is to be mounted over it. */
export interface Cover {
  readonly path: string;
  readonly by: string;
}

/**
 * Hides sockets in the caller's mount namespace. A server may remove or replace its socket at any moment, so a mount may
 * fail, and only the result counts. Bubblewrap cannot do this: it would create a file in place of a socket that has
 * just gone, and that file would keep the server from starting again.
 */
export function hideSockets(covers: readonly Cover[], folder: string): void {
  const table = join(folder, `mounts-${process.pid}`);
  const escaped = (path: string): string =>
    path.replace(/[ \t\n\\]/g, (sign) => `\\${sign.charCodeAt(0).toString(8).padStart(3, '0')}`);
  const isExposed = ({ path, by }: Cover): boolean => {
    const socket = socketAt(path);
    return socket !== undefined && socket.identity !== socketAt(by)?.identity;
  };
  for (let tries = 0, errors = ''; ; tries++) {
    const exposed = covers.filter(isExposed);
    if (exposed.length === 0) return;
    if (tries === mostMountTries) throw new Error(errors || `${exposed[0]?.path} could not be hidden`);
    writeFileSync(table, exposed.map(({ path, by }) => `${escaped(by)} ${escaped(path)} none bind\n`).join(''));
    const mount = spawnSync('mount', ['--all', '--no-mtab', '--fstab', table], { encoding: 'utf8' });
    if (mount.error) throw mount.error;
    errors = mount.stderr;
  }
}

function socketAt(path: string): { realPath: string; identity: string } | undefined {
  try {
    const status = statSync(path);
    return status.isSocket() ? { realPath: realpathSync(path), identity: `${status.dev} ${status.ino}` } : undefined;
  } catch {
    // A path that has gone, or that this user cannot reach, is out of a command's reach too.
    return undefined;
  }
}

function entriesOf(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

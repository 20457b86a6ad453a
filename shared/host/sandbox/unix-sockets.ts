import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';

// A Unix socket is reached by its path, so a network namespace does not block it. Each must be found, and hidden.

/** The folders in which sandboxes keep sockets of their own start with this. */
export const ownFolderPrefix = '/tmp/queuebank-sandbox-';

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

/** The sockets that exist now, each with its inode, which changes when its server starts again. */
export function currentSockets(candidates: readonly string[]): Map<string, number> {
  const bound = readFileSync('/proc/net/unix', 'utf8').match(/(?<= )\/.*/g) ?? [];
  const sockets = new Map<string, number>();
  for (const path of new Set([...bound, ...candidates])) {
    try {
      const status = statSync(path);
      if (status.isSocket()) sockets.set(realpathSync(path), status.ino);
    } catch {
      // A path that has gone, or that this user cannot reach, is out of a command's reach too.
    }
  }
  return sockets;
}

function entriesOf(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

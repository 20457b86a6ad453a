import { once } from 'node:events';
import { readdir, rm, writeFile } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../../model/errors.ts';
import { isAlive } from '../processes/child.ts';
import { listenOnFreePort, loopback } from '../processes/free-port.ts';

// A lock on a directory, since Node has no file locks. A process claims the directory with an empty file, whose name
// gives a port on which that process listens. The system closes the port when the process dies, which ends the claim.
// Each process makes its claim before it looks for others, so two can never both get the lock.

const claimPattern = /^queuebank-(\d+)-(\d+)\.lock$/;

/** How long to wait for a lock that may still be held by the child of a supervisor that was killed. */
export const lockWaitLimitMs = 10_000;

export type Unlock = () => Promise<void>;

/** Marks a directory as in use by this process. Other processes may do the same: see `lockDirectory` for a lock. */
export async function claimDirectory(directory: string): Promise<{ name: string; unlock: Unlock }> {
  const server = createServer((socket) => socket.destroy()).unref();
  const name = `queuebank-${process.pid}-${await listenOnFreePort(server)}.lock`;
  await writeFile(join(directory, name), '').catch((error) => {
    server.close();
    throw error;
  });
  return {
    name,
    async unlock() {
      await rm(join(directory, name), { force: true });
      server.close();
    },
  };
}

/** Takes a directory for this process alone. Throws a `UsageError` if another still has it after `waitLimitMs`. */
export async function lockDirectory(directory: string, waitLimitMs = 300): Promise<Unlock> {
  const deadlineMs = performance.now() + waitLimitMs;
  for (;;) {
    const { name, unlock } = await claimDirectory(directory);
    const rival = await findRival(directory, name);
    if (rival === undefined) return unlock;
    await unlock();
    if (performance.now() > deadlineMs) {
      throw new UsageError(
        `The data directory ${directory} is locked: it is in use by process ${rival}. Stop that, or choose another with --data.`,
      );
    }
    // Two processes that start together both withdraw. A random pause lets one of them get the lock on the next try.
    await sleep(10 + Math.random() * 60);
  }
}

async function findRival(directory: string, ownClaim: string): Promise<number | undefined> {
  for (const name of await readdir(directory)) {
    const claim = claimPattern.exec(name);
    if (!claim || name === ownClaim) continue;
    const pid = Number(claim[1]);
    if (isAlive(pid) && (await isListening(Number(claim[2])))) return pid;
    await rm(join(directory, name), { force: true });
  }
  return undefined;
}

async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, loopback);
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ECONNREFUSED';
  } finally {
    socket.destroy();
  }
}

import { spawn } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { apartFromTerminal } from '../processes/child.ts';
import { loopback } from '../processes/free-port.ts';
import { newPassword } from '../storage/password.ts';
import { findRedis, notInstalled } from './binaries.ts';
import { PrivateServer } from './private-server.ts';

export type RedisSettings = Readonly<Record<string, string | number>>;

const defaultSettings: RedisSettings = {
  bind: loopback,
  // Nothing is saved: senders resend from their outboxes whatever the broker forgets.
  save: '""',
  appendonly: 'no',
  'maxmemory-policy': 'noeviction',
};

/** Starts the machine's own Redis. Only its log goes in `directory`. */
export async function startRedis(options: { directory: string; settings?: RedisSettings }): Promise<PrivateServer> {
  const program = findRedis();
  if (!program) throw notInstalled('Redis');
  await mkdir(options.directory, { recursive: true, mode: 0o700 });
  const password = newPassword();

  return PrivateServer.startOnFreePort((port) => ({
    name: 'Redis',
    url: `redis://:${password}@${loopback}:${port}`,
    logFile: join(options.directory, 'redis.log'),
    spawn() {
      const settings = Object.entries({ ...defaultSettings, ...options.settings, port, requirepass: password });
      // Settings go by standard input, because every user of the machine can read a command line.
      const child = spawn(program, ['-'], { ...apartFromTerminal, cwd: options.directory });
      child.stdin.on('error', () => {}).end(settings.map(([name, value]) => `${name} ${value}\n`).join(''));
      return child;
    },
    readyLine: /Ready to accept connections/,
    stopSignal: 'SIGTERM',
    abortSignal: 'SIGKILL',
  }));
}

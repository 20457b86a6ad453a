import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { startConsole } from '../../services/console/console.ts';
import { type LaunchOptions, launchNetwork } from '../../services/supervisor/launch.ts';
import { hasServerBinaries } from '../../services/supervisor/servers/binaries.ts';
import { type Call, call } from './http.ts';

export const patiently = { timeout: 60_000, interval: 20 };

export type Served = Awaited<ReturnType<typeof serve>>;

/** A real network behind a real console, with the parts laid open that the test kit keeps to itself. */
export async function serve({ token, ...options }: Partial<LaunchOptions> & { token?: string } = {}) {
  const dataDirectory = await mkdtemp(join(tmpdir(), 'queuebank-api-'));
  const backend = { kind: (await hasServerBinaries()) ? 'servers' : 'embedded' } as const;
  const control = await launchNetwork({ dataDirectory, backend, ...options });
  const running = await startConsole({ control, host: '127.0.0.1', port: 0, token });
  const { client, url } = running;
  const authorization = token ? { authorization: `Bearer ${token}` } : {};
  return {
    control,
    running,
    client,
    url,
    call: (path: string, details: Call = {}) =>
      call(url + path, { ...details, headers: { ...authorization, ...details.headers } }),
    balance: async (id: string) => (await client.account(id)).balance,
    settle: () => expect.poll(async () => (await client.state()).idle, patiently).toBe(true),
    async close() {
      await running.close();
      await control.close();
      await rm(dataDirectory, { recursive: true, force: true });
    },
  };
}

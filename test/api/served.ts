import { expect } from 'vitest';
import { startConsole } from '../../services/console/console.ts';
import { type NetworkOptions, startNetwork } from '../../services/test-kit/index.ts';
import { ownBackend } from '../integration/support/networks.ts';
import { type Call, call } from './http.ts';

export const patiently = { timeout: 60_000, interval: 20 };

export type Served = Awaited<ReturnType<typeof serve>>;

/** A test network with a console of our own in front, which can take a token and run the demo. */
export async function serve({ token, ...options }: NetworkOptions & { token?: string } = {}) {
  const kit = await startNetwork({ backend: ownBackend, adjustNode: (node) => ({ ...node, token }), ...options });
  const { control } = kit;
  const running = await startConsole({ control, host: '127.0.0.1', port: 0, token });
  const { client, url } = running;
  const authorization = token ? { authorization: `Bearer ${token}` } : {};
  return {
    control,
    running,
    client,
    url,
    sql: kit.sql.bind(kit),
    call: (path: string, details: Call = {}) =>
      call(url + path, { ...details, headers: { ...authorization, ...details.headers } }),
    balance: async (id: string) => (await client.account(id)).balance,
    settle: () => expect.poll(async () => (await client.state()).idle, patiently).toBe(true),
    async close() {
      await running.close();
      await kit.dispose();
    },
  };
}

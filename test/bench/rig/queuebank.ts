import { join } from 'node:path';
import { startConsole } from '../../../services/console/console.ts';
import { launchNetwork } from '../../../services/supervisor/launch.ts';
import { httpSender, until } from './load.ts';
import { queryOnce } from './servers.ts';
import { benchNetwork } from './workload.ts';

let networks = 0;

/** The product as users run it: a process for each bank. Load goes to the clearing bank's own URL. */
export async function startQueuebank(
  { directory, postgresUrl, redisUrl },
  { accounts = 1_000, connections = 64 } = {},
) {
  const databasePrefix = `bench${++networks}_`;
  const control = await launchNetwork({
    definition: benchNetwork(accounts),
    dataDirectory: join(directory, databasePrefix),
    backend: { kind: 'urls', postgres: postgresUrl, redis: redisUrl, databasePrefix },
  });
  const front = await startConsole({ control, host: '127.0.0.1', port: 0 });
  const { client } = front;
  const http = httpSender((await control.nodes()).find((node) => node.id === 'C').url, connections);
  let accepted = 0;
  return {
    control,
    client,
    http,
    consoleUrl: front.url,
    bankUrls: ['A', 'B'].map((bank) => control.databaseUrls.get(bank)),
    async settled(more = 0) {
      accepted += more;
      await until(async () => (await client.state()).idle);
    },
    async check() {
      const { ok, violations, checked } = await client.audit();
      if (!ok) throw new Error(`The audit failed: ${JSON.stringify(violations.slice(0, 3))}`);
      if (checked.transfers !== accepted)
        throw new Error(`${accepted} were accepted, but ${checked.transfers} audited`);
      return checked;
    },
    async close() {
      await http.close();
      await front.close();
      await control.close();
      // Autovacuum would otherwise work through these while something else is being timed.
      for (const url of control.databaseUrls.values()) {
        await queryOnce(postgresUrl, `DROP DATABASE ${new URL(url).pathname.slice(1)} WITH (FORCE)`);
      }
    },
  };
}

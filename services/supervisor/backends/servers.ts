import { join } from 'node:path';
import { assemble } from '../../../shared/host/processes/assemble.ts';
import { type PostgresSettings, startPostgres } from '../../../shared/host/servers/postgres.ts';
import { startRedis } from '../../../shared/host/servers/redis.ts';
import { privateUrl } from '../../../shared/host/servers/urls.ts';
import { writePassword, writePsqlPassword } from '../../../shared/host/storage/password.ts';
import type { Logger } from '../../../shared/runtime/logger.ts';
import { type Backend, databaseName, privateNamespace } from './backend.ts';

export function openServers(
  home: string,
  { settings, throwAway, log }: { settings?: PostgresSettings; throwAway?: boolean; log?: Logger },
): Promise<Backend & Required<Pick<Backend, 'servers'>>> {
  return assemble(async (defer, close) => {
    const redis = await startRedis({ directory: join(home, 'redis') });
    defer(() => redis.close());
    const postgres = await startPostgres({ directory: join(home, 'postgres'), settings, throwAway });
    defer(() => postgres.close());
    for (const server of [postgres, redis]) server.log = log;
    return {
      databaseUrl: (node) => privateUrl(postgres.url, databaseName(node)),
      broker: { url: redis.url, namespace: privateNamespace },
      passwordFile: await writePsqlPassword(join(home, 'pgpass'), new URL(postgres.url).password),
      brokerPasswordFile: await writePassword(join(home, 'redis', 'password'), new URL(redis.url).password),
      servers: { postgres, redis },
      close,
    };
  });
}

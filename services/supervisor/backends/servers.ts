import { join } from 'node:path';
import type { Logger } from '../../../shared/runtime/logger.ts';
import { type PostgresSettings, startPostgres } from '../servers/postgres.ts';
import { startRedis } from '../servers/redis.ts';
import { writePassword, writePsqlPassword } from '../storage/password.ts';
import { type Backend, databaseName, privateNamespace, withDatabase } from './backend.ts';

export async function openServers(home: string, settings?: PostgresSettings, log?: Logger): Promise<Backend> {
  const redis = await startRedis({ directory: join(home, 'redis') });
  const postgres = await startPostgres({ directory: join(home, 'postgres'), settings }).catch(async (error) => {
    await redis.close();
    throw error;
  });
  for (const server of [postgres, redis]) server.log = log;
  return {
    databaseUrl: (node) => withDatabase(postgres.url, databaseName(node)),
    broker: { url: redis.url, namespace: privateNamespace },
    passwordFile: await writePsqlPassword(join(home, 'pgpass'), new URL(postgres.url).password),
    brokerPasswordFile: await writePassword(join(home, 'redis', 'password'), new URL(redis.url).password),
    servers: { postgres, redis },
    async close() {
      await Promise.all([postgres.close(), redis.close()]);
    },
  };
}

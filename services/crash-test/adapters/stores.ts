import { assemble } from '../../../shared/host/processes/assemble.ts';
import type { ServerBackend } from '../../../shared/host/servers/test-servers.ts';
import { startThrowAwayServers } from '../../../shared/host/servers/throw-away.ts';
import type { CheckedCrashTest } from '../definition/definition.ts';
import type { DataStore, Variables } from './adapter.ts';
import { outsideServices } from './http/outside-services.ts';
import { PostgresDataStore, postgresNeedsOf, variablesOfDatabase } from './postgres/store.ts';
import { RedisStore } from './redis/store.ts';

// The one place that names the data stores. It starts their servers, and hands the engine an interface to each.

export interface Stores {
  readonly backend: ServerBackend;
  readonly all: readonly DataStore[];
  /** How many runs can go on at once. */
  readonly slots: number;
  /** False if the data cannot be copied, so that each run must repeat `setup`. */
  readonly copiesData: boolean;
  close(): Promise<void>;
}

export interface StoreOptions {
  /** How many runs should be able to go on at once. */
  readonly slots: number;
  readonly backend?: ServerBackend | undefined;
  /** The workers' database role owns its databases, and has no other rights. */
  readonly unprivileged: boolean;
}

export function startStores(test: CheckedCrashTest, { slots, backend, unprivileged }: StoreOptions): Promise<Stores> {
  return assemble(async (defer, close) => {
    const servers = await startThrowAwayServers({
      backend,
      needsRedis: test.work.some(({ kind }) => kind === 'job'),
      // A worker may use every database of its Redis, so each run needs a whole server.
      redisCount: slots,
      ...postgresNeedsOf(test),
    });
    defer(() => servers.close());
    const all = [
      await PostgresDataStore.open(test, servers, unprivileged),
      new RedisStore(servers.redis.map(({ url }) => url)),
      await outsideServices(test.outside),
    ];
    for (const store of all) defer(() => store.close());
    const copiesData = servers.backend !== 'embedded';
    return { backend: servers.backend, all, slots: servers.backend === 'servers' ? slots : 1, copiesData, close };
  });
}

/** Whether a variable of the user's own environment would lead a command past the proxies. */
export function leadsToRealStore(name: string, value: string): boolean {
  return /^(PG[A-Z]+|REDIS_\w+)$/.test(name) || /^(jdbc:)?(postgres|redis)[\w+]*:\/\//.test(value);
}

/** The same variables, but with `DATABASE_URL` and its like leading to the database that `variable` names. */
export function withMainDatabase(variables: Variables, variable: string | undefined): Variables {
  const url = variable && variables[variable];
  return url ? { ...variables, ...variablesOfDatabase(url) } : variables;
}

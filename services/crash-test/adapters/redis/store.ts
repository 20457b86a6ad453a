import { Redis } from 'ioredis';
import { loopback } from '../../../../shared/host/processes/free-port.ts';
import { missingServer } from '../../../../shared/host/servers/throw-away.ts';
import type { CrashFault } from '../../definition/definition.ts';
import {
  type DataStore,
  type NamedTable,
  noLog,
  type RunLog,
  type StoreSession,
  toDataRow,
  type Variables,
} from '../adapter.ts';
import { proxyServer, withoutIds } from '../proxy.ts';
import { BullMqJobs } from '../queues/bullmq/jobs.ts';
import { failsStalledJobs } from '../queues/bullmq/scripts.ts';
import { RedisUsage } from './commands.ts';
import { ageKeys, type RedisKey, readKeys, rowsOf, saveKeys } from './keys.ts';
import { redisProxy } from './proxy.ts';

const usualPort = 6379;

interface RedisServer {
  readonly url: string;
  readonly client: Redis;
}

/** Each run gets an emptied server, into which the keys that `setup` left are copied. */
export class RedisStore implements DataStore {
  readonly unavailableFaults: Partial<Record<CrashFault, string>>;
  readonly #servers: readonly RedisServer[];
  readonly #usage = new RedisUsage();
  #restoreSetup = (client: Redis): Promise<unknown> => client.multi().flushall().select(0).exec();

  /** There is one URL for each run that can go on at once, or none if Redis is not installed. */
  constructor(urls: readonly string[]) {
    this.#servers = urls.map((url) => ({ url, client: new Redis(url).on('error', () => {}) }));
    // Redis keeps the scripts that the tester's own BullMQ loads, so a worker may call one by its digest alone.
    for (const { client } of this.#servers) {
      const define = client.defineCommand.bind(client);
      client.defineCommand = (name, definition) => {
        this.#usage.rememberScript(definition.lua);
        define(name, definition);
      };
    }
    this.unavailableFaults = urls.length > 0 ? {} : { 'wipe-broker': 'Redis is not installed' };
  }

  async openForSetup(): Promise<StoreSession> {
    const [server] = this.#servers;
    if (!server) return withoutRedis;
    const close = async (): Promise<void> => {
      this.#restoreSetup = await saveKeys(server.client);
    };
    return { ...sessionOn(server, this.#usage, noLog), close };
  }

  async openForRun(slot: number, log: RunLog): Promise<StoreSession> {
    const server = this.#servers[slot];
    if (!server) return withoutRedis;
    await this.#restoreSetup(server.client);
    return sessionOn(server, this.#usage, log);
  }

  async close(): Promise<void> {
    for (const { client } of this.#servers) client.disconnect();
  }
}

function sessionOn({ url, client }: RedisServer, usage: RedisUsage, log: RunLog): StoreSession {
  const published: (readonly [channel: string, message: string])[] = [];
  const age = async (byMs: number, fixedTimesMs?: readonly number[]): Promise<boolean> => {
    const keys = jobQueue.withoutOwnKeys(await readKeys(client)).map(({ database, name }) => ({
      database,
      name,
      movesExpiry: usage.isLockOrCache(name) && !usage.isBookkeeping(name),
      movesTimes: fixedTimesMs !== undefined,
    }));
    return ageKeys(client, keys, byMs, fixedTimesMs ?? []);
  };
  // Nobody waits for a dead worker's job to be freed, but the worker's own locks would have run out meanwhile.
  const jobQueue = new BullMqJobs(client, log, age);

  const tableOf = (key: RedisKey): NamedTable => {
    const name = `Redis ${key.name}`;
    const where = key.database === 0 ? '' : ` in database ${key.database}`;
    // A stream that a worker reads is its queue, and keeps what it has delivered.
    if (usage.isBookkeeping(key.name) || (key.type === 'stream' && usage.isConsumed(key.name)))
      return [withWildcards(name) + where, { kind: 'bookkeeping', rows: [] }];
    const kind = key.expires && usage.isLockOrCache(key.name) ? 'cache' : 'key';
    if (withWildcards(name) === name) return [name + where, { kind, rows: rowsOf(key) }];
    const rows = rowsOf(key).map((row) => ({ key: key.name, ...row }));
    return [name + where, { kind, rows, group: withWildcards(name) + where }];
  };
  return {
    jobQueue,
    async expose(sandbox, interceptor) {
      const proxy = redisProxy(
        {
          url,
          usage,
          onCommand({ words, bytes, step, database }) {
            if (step?.takesFrom) jobQueue.sawTake(step.takesFrom, bytes, interceptor.client, database);
            jobQueue.failsStalledJobs ||= failsStalledJobs(words);
          },
          onEffect: (step) => published.push(...(step.published ?? [])),
        },
        interceptor,
      );
      await sandbox.exposeAt(proxy, usualPort);
      return variablesOf(await sandbox.expose(proxy));
    },
    async snapshot() {
      const keys = await readKeys(client);
      const forOthers = published.filter(([channel]) => !usage.isBookkeeping(channel) && !usage.isConsumed(channel));
      const messages = forOthers.map(([channel, message]): NamedTable => {
        const name = `Redis PUBLISH ${channel}`;
        return [name, { kind: 'jobs', rows: [toDataRow({ channel, message })], group: withWildcards(name) }];
      });
      return [...jobQueue.jobsForOthers(keys), ...jobQueue.withoutOwnKeys(keys).map(tableOf), ...messages];
    },
    passTime: age,
    wipe: () => client.flushall(),
    async afterWorkerDeath() {
      for (const library of usage.libraries) await library.afterWorkerDeath?.(client);
    },
    close: () => jobQueue.close(),
  };
}

const withWildcards = (name: string): string => withoutIds(name).replaceAll('#', '*');

/** Most workers need no Redis, so its absence is an error only once one connects. */
const withoutRedis: StoreSession = {
  async expose(sandbox, interceptor) {
    const refusing = proxyServer((client) => {
      client.destroy();
      interceptor.fail(missingServer('Redis'));
    });
    await sandbox.exposeAt(refusing, usualPort);
    return variablesOf(await sandbox.expose(refusing));
  },
  snapshot: async () => [],
  close: async () => {},
};

function variablesOf(port: number): Variables {
  return { REDIS_URL: `redis://${loopback}:${port}`, REDIS_HOST: loopback, REDIS_PORT: String(port) };
}

import { Redis } from 'ioredis';
import { loopback } from '../../../../shared/host/processes/free-port.ts';
import { missingServer } from '../../../../shared/host/servers/throw-away.ts';
import type { CrashFault } from '../../definition/definition.ts';
import type { DataStore, RunLog, StoreSession, Variables } from '../adapter.ts';
import { exposeAs, forwardingServer, proxyServer } from '../proxy.ts';
import { BullMqJobs } from '../queues/bullmq/jobs.ts';
import { isBookkeepingKey, redisQueueLibraries } from '../queues/libraries.ts';
import { redisProxy } from './proxy.ts';
import { readKeys } from './snapshot.ts';

interface RedisServer {
  readonly url: string;
  readonly client: Redis;
}

/** Each run gets an emptied server, into which the keys that `setup` left are copied. */
export class RedisStore implements DataStore {
  readonly unavailableFaults: Partial<Record<CrashFault, string>>;
  readonly #servers: readonly RedisServer[];
  readonly #setupKeys: (readonly [string, Buffer])[] = [];

  /** There is one URL for each run that can go on at once, or none if Redis is not installed. */
  constructor(urls: readonly string[]) {
    this.#servers = urls.map((url) => ({ url, client: new Redis(url).on('error', () => {}) }));
    this.unavailableFaults = urls.length > 0 ? {} : { 'wipe-broker': 'Redis is not installed' };
  }

  async openForSetup(): Promise<StoreSession> {
    const [server] = this.#servers;
    if (!server) return withoutRedis;
    const keepKeys = async (): Promise<void> => {
      for (const key of await server.client.keys('*')) this.#setupKeys.push([key, await server.client.dumpBuffer(key)]);
    };
    return { ...sessionOn(server, { note() {} }), close: keepKeys };
  }

  async openForRun(slot: number, log: RunLog): Promise<StoreSession> {
    const server = this.#servers[slot];
    if (!server) return withoutRedis;
    await server.client.flushall();
    for (const [key, value] of this.#setupKeys) await server.client.restore(key, 0, value);
    return sessionOn(server, log);
  }

  async close(): Promise<void> {
    for (const { client } of this.#servers) client.disconnect();
  }
}

function sessionOn({ url, client }: RedisServer, log: RunLog): StoreSession {
  /** Nobody waits for a dead worker's job to be freed, but the worker's own locks would have run out meanwhile. */
  const ageKeys = async (byMs: number): Promise<void> => {
    for (const key of await client.keys('*')) {
      const leftMs = isBookkeepingKey(key) || jobQueue.ownsKey(key) ? -1 : await client.pttl(key);
      if (leftMs >= 0) await client.pexpire(key, leftMs - byMs);
    }
  };
  const jobQueue = new BullMqJobs(client, log, ageKeys);
  return {
    jobQueue,
    async expose(sandbox, interceptor) {
      if (!interceptor) return variablesOf(await exposeAs(url, forwardingServer(url), sandbox));
      const onTake = (queue: string, request: Buffer): void => jobQueue.sawTake(queue, request, interceptor.client);
      return variablesOf(`redis://${loopback}:${await sandbox.expose(redisProxy({ url, onTake }, interceptor))}`);
    },
    async snapshot() {
      const keys = await client.keys('*');
      const ownKeys = keys.filter((key) => !isBookkeepingKey(key) && !jobQueue.ownsKey(key, keys));
      return [...(await jobQueue.jobsForOthers(keys)), ...(await readKeys(client, ownKeys))];
    },
    wipe: () => client.flushall(),
    async afterWorkerDeath() {
      for (const library of redisQueueLibraries) await library.afterWorkerDeath?.(client);
    },
    close: () => jobQueue.close(),
  };
}

/** Most workers need no Redis, so its absence is an error only once one connects. */
const withoutRedis: StoreSession = {
  async expose(sandbox, interceptor) {
    if (!interceptor) return {};
    const refusing = proxyServer(() => interceptor.fail(missingServer('Redis')));
    return variablesOf(`redis://${loopback}:${await sandbox.expose(refusing)}`);
  },
  snapshot: async () => [],
  close: async () => {},
};

function variablesOf(url: string): Variables {
  const { hostname, port } = new URL(url);
  return { REDIS_URL: url, REDIS_HOST: hostname, REDIS_PORT: port };
}

import { createRequire } from 'node:module';
import type * as BullMq from 'bullmq';
import pg from 'pg';
import type { BrokerSettings } from '../control/node-process.ts';
import type { NodeId } from '../model/network.ts';
import type { JobData } from '../runtime/message-codec.ts';
import { connectToRedis, isRefusedByRedis } from './redis.ts';

// BullMQ is loaded with `require`, because with `import` Node 20 reads each of its files twice, which adds a third to a
// node's start.
const { createPostgresBackend, Queue, Worker }: typeof BullMq = createRequire(import.meta.url)('bullmq');

// Each node has one BullMQ queue, its inbox. This file is all that differs between Redis and PostgreSQL.

export type Inbox = Pick<
  BullMq.Queue<JobData>,
  'add' | 'getActive' | 'getWaiting' | 'getWaitingCount' | 'drain' | 'obliterate' | 'waitUntilReady' | 'close'
>;
export type Consumer = Pick<BullMq.Worker, 'close'>;
export type InboxJob = Pick<BullMq.Job<JobData>, 'id' | 'data'>;

export interface BrokerBackend {
  inbox(node: NodeId): Inbox;
  consume(node: NodeId, concurrency: number, handle: (job: InboxJob) => Promise<void>): Consumer;
  close(): void;
}

export interface BackendListener {
  connected(): void;
  failed(error: Error): void;
  /** Called when the server answers but will not hand out jobs, and again for as long as that lasts. */
  refused?(error: Error): void;
}

const retryAfterMs = 100;

// A job gets one attempt and is then deleted, because the protocol resends lost messages itself. BullMQ's log of events
// cannot be turned off, so it is kept short. (If Redis loses its data, the default of 10,000 applies.)
const queueOptions = {
  defaultJobOptions: { attempts: 1, removeOnComplete: true, removeOnFail: true },
  streams: { events: { maxLen: 100 } },
};

// The sender resends lost messages, so nothing depends on BullMQ's check for stalled jobs. That check only removes
// them, and can run rarely.
export const workerOptions = {
  maxStalledCount: 0,
  lockDuration: 30_000,
  stalledInterval: 30_000,
  runRetryDelay: retryAfterMs,
};

export function openBackend(settings: BrokerSettings, listener: BackendListener): BrokerBackend {
  return settings.url.startsWith('postgres') ? openPostgres(settings, listener) : openRedis(settings, listener);
}

/** Removes an active job, whoever holds its lock: that is what the token '0' means. It may have gone already. */
export async function discard(job: Pick<BullMq.Job, 'moveToCompleted'>): Promise<void> {
  await job.moveToCompleted(undefined, '0', false).catch(ignore);
}

function openRedis({ url, namespace }: BrokerSettings, { connected, failed, refused }: BackendListener): BrokerBackend {
  // Without a socket time-out, a worker stays stuck after an outage that silently dropped its packets. The time-out
  // must exceed `drainDelay`, which is how long an idle worker blocks while it waits for a job.
  const reconnecting = { retryStrategy: () => retryAfterMs, connectTimeout: 2_000, socketTimeout: 2_500 };
  // A send fails at once while Redis is away, in place of piling up in memory.
  const producer = connectToRedis(url, {
    ...reconnecting,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
  });
  producer.on('ready', connected).on('error', failed);
  producer.on('close', () => failed(new Error('The connection to Redis closed')));
  const connections = [producer];
  return {
    inbox: (node) =>
      new Queue<JobData>(node, {
        ...queueOptions,
        connection: producer,
        prefix: namespace,
        skipWaitingForReady: true,
        skipVersionCheck: true,
      }).on('error', ignore),
    consume(node, concurrency, handle) {
      const connection = connectToRedis(url, { ...reconnecting, maxRetriesPerRequest: null }).on('error', ignore);
      connections.push(connection);
      const options = { ...workerOptions, concurrency, connection, prefix: namespace, drainDelay: 1 };
      return remakeUntilReady(() => {
        const worker = new Worker<JobData>(node, handle, options);
        // If Redis refuses (it is full or read-only), the worker would retry in a tight loop. So pause it briefly.
        return worker.on('error', async (error) => {
          if (!isRefusedByRedis(error) || worker.isPaused()) return;
          refused?.(error);
          await worker.pause(true).catch(ignore);
          setTimeout(() => Promise.resolve(worker.resume()).catch(ignore), retryAfterMs);
        });
      });
    },
    close() {
      for (const connection of connections) connection.disconnect();
    },
  };
}

/** Ignores the namespace, because the embedded PostgreSQL broker serves one network only and is already migrated. */
function openPostgres({ url }: BrokerSettings, { connected, failed }: BackendListener): BrokerBackend {
  // One connection listens for new jobs. PGlite runs one statement at a time, so more would gain nothing.
  const connection = new pg.Pool({
    connectionString: url,
    // The protocol survives lost jobs, so commits here need not wait for the disk.
    options: '-c search_path=bullmq -c synchronous_commit=off',
    max: 3,
    idleTimeoutMillis: 0,
    query_timeout: 30_000,
  });
  // Unlike ioredis, a pg pool does not reconnect until it is used, so a test query is repeated until it succeeds.
  let nextTry: NodeJS.Timeout | undefined;
  function reach(): void {
    if (!connection.ending) connection.query('SELECT').then(connected, lost);
  }
  function lost(error: Error): void {
    failed(error);
    clearTimeout(nextTry);
    nextTry = setTimeout(reach, retryAfterMs);
  }
  connection
    .setMaxListeners(0)
    .on('error', lost)
    .on('connect', (client) => client.on('error', lost));
  reach();
  // NOTIFY wakes the worker, so it has no need to poll often.
  const options = { ...workerOptions, connection, drainDelay: 10 };
  return {
    inbox: (node) =>
      new Queue(node, { ...queueOptions, connection }, createPostgresBackend).on('error', ignore) as Inbox,
    consume: (node, concurrency, handle) =>
      remakeUntilReady(() =>
        new Worker(node, handle, { ...options, concurrency }, createPostgresBackend).on('error', ignore),
      ),
    close: () => void connection.end(),
  };
}

/** Creates the worker again until it is ready, because a BullMQ worker whose first query fails never recovers. */
function remakeUntilReady(make: () => Pick<BullMq.Worker, 'waitUntilReady' | 'close'>): Consumer {
  let worker: Consumer;
  let closed = false;
  function start(): void {
    if (closed) return;
    const made = make();
    worker = made;
    made.waitUntilReady().catch(async () => {
      await made.close(true);
      setTimeout(start, retryAfterMs);
    });
  }
  start();
  return {
    close(force) {
      closed = true;
      return worker.close(force);
    },
  };
}

/** Ignores errors of queues and workers, since the sending connection already reports each outage once. */
function ignore(): void {}

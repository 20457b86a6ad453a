import { createPostgresBackend, type Job, Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import pg from 'pg';
import type { NodeId } from '../../model/network.ts';
import type { JobData } from '../message-codec.ts';
import type { BrokerSettings } from '../node-process.ts';

// Each node has one BullMQ queue, its inbox. This file is all that differs between Redis and PostgreSQL.

export type Inbox = Pick<Queue<JobData>, 'add' | 'getActive' | 'getWaitingCount' | 'obliterate' | 'close'>;
export type Consumer = Pick<Worker, 'close'>;
export type InboxJob = Pick<Job<JobData>, 'data'>;

export interface Backend {
  inbox(node: NodeId): Inbox;
  consume(node: NodeId, handle: (job: InboxJob) => Promise<void>): Consumer;
  close(): void;
}

export interface BackendListener {
  connected(): void;
  failed(error: Error): void;
}

// The protocol owns retries: a job gets one attempt, and nothing is kept.
const queueOptions = {
  defaultJobOptions: { attempts: 1, removeOnComplete: true, removeOnFail: true },
  streams: { events: { maxLen: 100 } },
};

// Nothing waits for a dead worker's lock, so the check for stalled jobs only tidies up, and can be rare.
const workerOptions = {
  concurrency: 16,
  maxStalledCount: 0,
  lockDuration: 30_000,
  stalledInterval: 30_000,
  runRetryDelay: 100,
};

export function openBackend(settings: BrokerSettings, listener: BackendListener): Backend {
  return settings.url.startsWith('postgres') ? openPostgres(settings, listener) : openRedis(settings, listener);
}

function openRedis({ url, namespace }: BrokerSettings, { connected, failed }: BackendListener): Backend {
  // Without a socket time-out, a worker stays stuck after a black-holed link heals. It must exceed `drainDelay`.
  const reconnecting = { retryStrategy: () => 100, connectTimeout: 2_000, socketTimeout: 2_500 };
  // A send fails at once while Redis is away, in place of piling up in memory.
  const producer = new Redis(url, {
    ...reconnecting,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
  });
  producer.setMaxListeners(0).on('ready', connected).on('error', failed);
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
    consume(node, handle) {
      const connection = new Redis(url, { ...reconnecting, maxRetriesPerRequest: null }).on('error', ignore);
      connections.push(connection);
      const options = { ...workerOptions, connection, prefix: namespace, drainDelay: 1 };
      return new Worker<JobData>(node, handle, options).on('error', ignore);
    },
    close() {
      for (const connection of connections) connection.disconnect();
    },
  };
}

/** The embedded broker is this network's alone and has been migrated, so it needs no namespace. */
function openPostgres({ url }: BrokerSettings, { connected, failed }: BackendListener): Backend {
  // One connection listens for new jobs. PGlite runs one statement at a time, so more would gain nothing.
  const connection = new pg.Pool({
    connectionString: url,
    options: '-c search_path=bullmq',
    max: 3,
    idleTimeoutMillis: 0,
    query_timeout: 30_000,
  });
  connection
    .setMaxListeners(0)
    .on('error', failed)
    .on('connect', (client) => client.on('error', failed));
  connection.query('SELECT').then(connected, failed);
  return {
    inbox: (node) =>
      new Queue(node, { ...queueOptions, connection }, createPostgresBackend).on('error', ignore) as Inbox,
    consume: (node, handle) =>
      // NOTIFY wakes the worker, so it has no need to poll often.
      new Worker(node, handle, { ...workerOptions, connection, drainDelay: 10 }, createPostgresBackend).on(
        'error',
        ignore,
      ),
    close: () => void connection.end(),
  };
}

/** The producer's connection reports an outage once. Every other object would only repeat it. */
function ignore(): void {}

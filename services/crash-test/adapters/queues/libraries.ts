import type { Redis } from 'ioredis';
import type { RedisStep } from '../redis/step.ts';
import { bullMqLibrary } from './bullmq/scripts.ts';

// The queue libraries that the tester recognises. Their bookkeeping is not the worker's data, so it is not compared.

export interface RedisQueueLibrary {
  /** The keys in which the library keeps its bookkeeping. */
  readonly keys: RegExp;
  /** Says what one of the library's Lua scripts does. `null` means that it is the library's, and is no step. */
  describeScript?(source: string, keys: readonly string[]): RedisStep | null | undefined;
  afterWorkerDeath?(redis: Redis): Promise<unknown>;
}

const celery: RedisQueueLibrary = {
  keys: /^(unacked(_index|_mutex)?$|_kombu\.|celery-task-meta-)|\.pidbox/,
  // Celery looks for abandoned tasks when a worker starts, and after that only every 100 s. Setting the time at which
  // each task was taken to zero ends its visibility time-out, so the worker that starts next takes it back.
  afterWorkerDeath: (redis) => redis.zunionstore('unacked_index', 1, 'unacked_index', 'WEIGHTS', 0),
};

const sidekiq: RedisQueueLibrary = { keys: /^(stat:|(processes|queues)$)|:work(ers)?$/ };

export const redisQueueLibraries: readonly RedisQueueLibrary[] = [bullMqLibrary, celery, sidekiq];

export const isBookkeepingKey = (key: string): boolean => redisQueueLibraries.some(({ keys }) => keys.test(key));

/** The schemas and tables of queues that live in PostgreSQL. */
export const queueTables =
  /\b(pgboss|graphile_worker|bullmq|pgmq)"?\.|\b(procrastinate_|solid_queue_|good_job|oban_|river_(job|leader|queue|client)|que_(jobs|lockers)|celery_task|kombu_)/i;

import type { Redis } from 'ioredis';
import type { DataRow } from '../adapter.ts';

// The queue libraries that the tester recognises. Their bookkeeping is not the worker's data, so it is not compared.

export interface RedisQueueLibrary {
  /** Matches a command that only this library would send. Until one has come, its `keys` may be the worker's own. */
  readonly sign: RegExp;
  /** The keys and channels in which the library keeps its bookkeeping. */
  readonly keys: RegExp;
  afterWorkerDeath?(redis: Redis): Promise<unknown>;
}

const bull: RedisQueueLibrary = { sign: / bull:\S+:(wait|active|meta|stalled)\b/, keys: /^bull:/ };

const celery: RedisQueueLibrary = {
  sign: / (_kombu\.binding\.|celery-task-meta-|unacked_(mutex|index)\b)/,
  keys: /^(unacked(_index|_mutex)?$|_kombu\.|celery-task-meta-)|\.pidbox|celeryev/,
  // Celery looks for abandoned tasks when a worker starts, and after that only every 100 s. Setting the time at which
  // each task was taken to zero ends its visibility time-out, so the worker that starts next takes it back.
  // The dead worker may also have held the lock under which that is done.
  afterWorkerDeath: (redis) =>
    redis.multi().zunionstore('unacked_index', 1, 'unacked_index', 'WEIGHTS', 0).del('unacked_mutex').exec(),
};

/** Celery keeps one list for each priority of a queue. Given the key of one, this gives the keys that it shows to be Celery's. */
export function celeryListsIn(key: string): string[] {
  const [queue = '', priority] = key.split('\x06\x16');
  return priority ? [queue, key] : [];
}

const sidekiq: RedisQueueLibrary = {
  sign: /"jid":|"concurrency":.*"identity":/,
  keys: /^(stat:(processed|failed)\b|(processes|queues|process_cleanup)$|[jh]\||[^:]+:\d+:[\da-f]{12}\b)/,
};

const rq: RedisQueueLibrary = { sign: / rq:(workers|queues)\b/, keys: /^rq:(?!queue:)/ };

export const redisQueueLibraries: readonly RedisQueueLibrary[] = [bull, celery, sidekiq, rq];

const queueSchemas = 'pgboss|graphile_worker|bullmq|pgmq|dbos';
const queueTableNames = [
  'procrastinate_(jobs|events|workers|periodic_defers|\\w+_jobs?(_v\\d)?)',
  'solid_queue_\\w+',
  'good_job(s|_executions|_processes|_settings|_batches)',
  'oban_(jobs|peers)',
  'river_(job|leader|queue|client)',
  'que_(jobs|lockers)',
  'celery_task(set)?meta',
  'kombu_(queue|message)',
].join('|');

/** The schemas, tables and functions of queues and workflow libraries that live in PostgreSQL. */
export const queueTables = new RegExp(`\\b(${queueSchemas})"?\\.|\\b(${queueTableNames})\\b`, 'i');

/** The statements by which an application adds a job to one of those queues. */
export const addsJob =
  /^insert into (pgboss\.job|"?(solid_queue_jobs|good_jobs|oban_jobs|river_job))\b|\b(graphile_worker"?\.add_job|procrastinate_defer_job\w*|pgmq\.send)\(/;

/** Those of the `queueTables` that hold a row for each job. */
export const jobTables =
  /^(pgboss\.(job(_common)?|j[\da-f]{20,})|graphile_worker\.(_private_)?jobs|pgmq\.q_\w+)$|\.(procrastinate_jobs|solid_queue_jobs|good_jobs|oban_jobs|river_job|que_jobs)$/;

const describesJob = /^(name|queue(_name)?|task_\w+|kind|worker|(job_)?class(_name)?|data|payload|args|message)(\.|$)/;

/** What a row of one of the `jobTables` says about its job, if that job has yet to be taken. */
export function waitingJobIn(row: DataRow): DataRow | undefined {
  const state = row.state ?? row.status;
  const isWaiting = state
    ? /^(created|retry|todo|available|scheduled|retryable)$/.test(state)
    : !row.finished_at && !row.locked_at;
  if (!isWaiting || row.name?.startsWith('__pgboss__')) return undefined;
  return Object.fromEntries(Object.entries(row).filter(([column]) => describesJob.test(column)));
}

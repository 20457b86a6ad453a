import { Job, type JobsOptions, Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { UsageError } from '../../../../../shared/model/errors.ts';
import type { JobWork } from '../../../definition/definition.ts';
import type { ClientProcess, JobQueue, NamedTable, RunLog, WorkState } from '../../adapter.ts';
import { toDataRow } from '../../adapter.ts';
import { pairsIn, type RedisKey } from '../../redis/keys.ts';
import { redisPeer } from '../../redis/resp.ts';
import { lockTokenIn, queueNameIn } from './scripts.ts';

/** How long BullMQ, with its default settings, leaves a dead worker's job alone. */
const stallMs = 30_000;

/** The reason that BullMQ gives a job whose worker has stalled too often. */
export const stalledReason = 'job stalled more than allowable limit';

const queueKeyOf = ({ prefix, queue }: JobWork): string => `${prefix}:${queue}`;

/** A job whose id is the number that BullMQ would have given it. BullMQ's own checks forbid choosing such an id. */
class NumberedJob extends Job {
  protected override validateOptions(): void {}
}

interface UnfinishedJob {
  readonly queue: string;
  readonly id: string;
  readonly state: 'waiting' | 'active' | 'delayed' | 'failed';
  readonly attempts: number;
  readonly lock?: string;
  readonly reason?: string;
  /** It failed on purpose, or was allowed one attempt. */
  readonly final?: boolean;
}

/** Adds BullMQ jobs, watches the queues that have a consumer, and does at once what BullMQ would do in the end. */
export class BullMqJobs implements JobQueue {
  readonly peer = redisPeer;
  readonly notes = new Set<string>();
  hasGivenUp = false;
  /** A worker has `maxStalledCount: 0`, so BullMQ would fail the job of a dead worker for good. */
  failsStalledJobs = false;
  readonly #redis: Redis;
  readonly #log: RunLog;
  readonly #ageKeys: (byMs: number) => Promise<unknown>;
  /** The queues from which somebody takes jobs, each as its keys up to the last colon. */
  readonly #consumed = new Set<string>();
  /** Each worker locks jobs with tokens that start alike. This gives the process for that start. */
  readonly #lockOwners = new Map<string, ClientProcess>();
  readonly #queues = new Map<string, Queue>();
  readonly #retries = new Map<string, { tries: number; atMs: number }>();
  /** The jobs that are not retried once they have failed, such as those to which the test itself gave one attempt. */
  readonly #neverRetried = new Set<string>();
  #unfinished: UnfinishedJob[] = [];

  /** `ageKeys` brings forward the expiry of the workers' own keys. */
  constructor(redis: Redis, log: RunLog, ageKeys: (byMs: number) => Promise<unknown>) {
    this.#redis = redis;
    this.#log = log;
    this.#ageKeys = ageKeys;
  }

  get state(): WorkState {
    const left = this.#unfinished.filter(({ final }) => !final);
    const keepsFailing = (job: UnfinishedJob): boolean => this.#awaitsRetry(job) && this.#retryOf(job).tries >= 2;
    return left.length === 0 ? 'done' : left.every(keepsFailing) ? 'stuck' : 'busy';
  }

  describeUnfinished({ includeFinal = false } = {}): string | undefined {
    const job = this.#unfinished.find(({ final }) => includeFinal || !final);
    if (!job) return undefined;
    const why = job.reason && job.state !== 'active' ? `fails with "${job.reason}"` : `is still ${job.state}`;
    return `${labelOf(job)} ${why}`;
  }

  /** A job has the same id in every run, in whatever order it comes, and when it comes again. */
  async add(work: JobWork, all: readonly JobWork[]): Promise<void> {
    const key = queueKeyOf(work);
    const inQueue = all.filter((other) => queueKeyOf(other) === key);
    let queue = this.#queues.get(key);
    if (!queue) {
      queue = new Queue(work.queue, { connection: this.#redis, prefix: work.prefix, skipVersionCheck: true });
      this.#queues.set(
        key,
        queue.on('error', () => {}),
      );
      await this.#redis.incrby(`${key}:id`, inQueue.length);
    }
    const id = String(work.options.jobId ?? inQueue.indexOf(work) + 1);
    if (Number(work.options.attempts) <= 1) this.#neverRetried.add(`${key}:${id}`);
    await queue.remove(id);
    await NumberedJob.create(queue, work.name, work.data, { ...(work.options as JobsOptions), jobId: id }).catch(
      (error) => {
        throw new UsageError(`BullMQ refuses the job for ${work.queue}: ${error.message}`);
      },
    );
    this.#unfinished.push({ queue: key, id, state: 'waiting', attempts: 1 });
    // A job that failed for lack of this one may succeed now, so its pauses start afresh.
    this.#retries.clear();
  }

  async update(): Promise<void> {
    const queues = [...new Set([...this.#queues.keys(), ...this.#consumed])];
    if (queues.length === 0) return;
    const listed: (UnfinishedJob & { made?: string; options?: string })[] = JSON.parse(
      (await this.#redis.eval(listUnfinished, 0, ...queues)) as string,
    );
    this.#unfinished = Array.from(listed, (job) => {
      const { attempts = 1 } = JSON.parse(job.options || '{}');
      const attemptsLeft = Number(job.made) < attempts;
      return {
        ...job,
        attempts,
        final: job.state === 'failed' && (attemptsLeft || this.#neverRetried.has(`${job.queue}:${job.id}`)),
      };
    });

    for (const job of this.#heldBy(({ running }) => !running)) {
      await this.#ageKeys(stallMs);
      await this.#recoverStalled(job);
    }
    if (!this.#unfinished.every((job) => this.#awaitsRetry(job))) return;
    for (const job of this.#unfinished.filter(({ final }) => !final)) {
      const retry = this.#retryOf(job);
      if (!this.#log.isRetryDue(retry.tries, retry.atMs)) continue;
      this.hasGivenUp ||= job.state === 'failed';
      Object.assign(retry, { tries: retry.tries + 1, atMs: performance.now() });
      if (job.state === 'failed' && job.attempts <= 1)
        this.notes.add(
          `A job in ${queueNameIn(job.queue)} has only one attempt, and was retried as an operator would. Give it attempts.`,
        );
      await this.#requeue(
        job,
        job.reason ? `${labelOf(job)} failed with "${job.reason}", and is tried again` : `${labelOf(job)} is due`,
      );
    }
  }

  async takeFrom(client: ClientProcess): Promise<void> {
    await this.update();
    for (const job of this.#heldBy((holder) => holder === client)) {
      await this.#recoverStalled(job);
    }
  }

  /** The proxy calls this when a process asks a queue for a job. */
  sawTake(queue: string, request: Buffer, client: ClientProcess, database: number): void {
    if (!this.#consumed.has(queue)) this.#redis.select(database).catch(() => {});
    this.#consumed.add(queue);
    this.#lockOwners.set(ownerOf(lockTokenIn(request)), client);
  }

  isConsumer(client: ClientProcess): boolean {
    return [...this.#lockOwners.values()].includes(client);
  }

  isInHandOf(client: ClientProcess): boolean {
    const mayTake = this.isConsumer(client) && this.#unfinished.some(({ state }) => state === 'waiting');
    return mayTake || this.#heldBy((holder) => holder === client).length > 0;
  }

  describeUnconsumed(jobs: readonly JobWork[]): string | undefined {
    const queue = jobs.map(queueKeyOf).find((key) => !this.#consumed.has(key));
    const others = this.#consumed.size > 0 ? ` Jobs are taken from ${[...this.#consumed].join(', ')}.` : '';
    return queue && `Nobody takes jobs from ${queue} at REDIS_URL.${others}`;
  }

  /** The keys that belong to no queue. */
  withoutOwnKeys(keys: readonly RedisKey[]): RedisKey[] {
    const queues = [...this.#consumed, ...queuesAmong(keys)];
    return keys.filter(({ name }) => !queues.some((queue) => name.startsWith(`${queue}:`)));
  }

  /** The jobs that wait in queues with no consumer here. They are meant for another service, so they are effects. */
  jobsForOthers(keys: readonly RedisKey[]): NamedTable[] {
    return queuesAmong(keys)
      .filter((queue) => !this.#consumed.has(queue))
      .map((queue) => {
        const hashes = keys.filter(({ name, type }) => type === 'hash' && name.startsWith(`${queue}:`));
        const jobs = hashes.map(({ content }) => Object.fromEntries(pairsIn(content))).filter((job) => 'opts' in job);
        return [queue, { kind: 'jobs', rows: jobs.map(({ name, data }) => toDataRow({ name, data })) }];
      });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#queues.values()].map((queue) => queue.close()));
  }

  #heldBy(matches: (holder: ClientProcess) => boolean): UnfinishedJob[] {
    return this.#unfinished.filter(({ lock }) => {
      const holder = lock && this.#lockOwners.get(ownerOf(lock));
      return holder && matches(holder);
    });
  }

  #awaitsRetry({ state }: UnfinishedJob): boolean {
    return state === 'delayed' || state === 'failed';
  }

  #retryOf({ queue, id }: UnfinishedJob): { tries: number; atMs: number } {
    const retry = this.#retries.get(`${queue}:${id}`) ?? { tries: 0, atMs: 0 };
    this.#retries.set(`${queue}:${id}`, retry);
    return retry;
  }

  async #recoverStalled(job: UnfinishedJob): Promise<void> {
    const { queue, id } = job;
    const stalled = `the lock on ${labelOf(job)} runs out`;
    if (!this.failsStalledJobs) return this.#requeue(job, `${stalled}, and the job is delivered again`);
    this.#neverRetried.add(`${queue}:${id}`);
    await this.#redis
      .multi()
      .lrem(`${queue}:active`, 1, id)
      .del(`${queue}:${id}:lock`)
      .zadd(`${queue}:failed`, Date.now(), id)
      .hset(`${queue}:${id}`, 'failedReason', stalledReason)
      .exec();
    this.#log.note('repair', redisPeer, `${stalled}, and the job fails, because maxStalledCount is 0`);
  }

  async #requeue(job: UnfinishedJob, text: string): Promise<void> {
    Object.assign(job, { state: 'waiting' });
    const moved = await this.#redis.eval(requeue, 0, job.queue, job.id, job.lock || '');
    if (moved) this.#log.note('repair', redisPeer, text);
  }
}

/** Each queue has a key `id`, and a key `meta` or `events`. */
function queuesAmong(keys: readonly RedisKey[]): string[] {
  const names = new Set(keys.map(({ name }) => name));
  const signs = [...names].filter((key) => /:(meta|events)$/.test(key) && names.has(key.replace(/\w+$/, 'id')));
  return [...new Set(signs.map((key) => key.replace(/:\w+$/, '')))];
}

const ownerOf = (token: string): string => token.replace(/:[^:]*$/, '');
const labelOf = (job: UnfinishedJob): string => `job ${job.id} of ${queueNameIn(job.queue)}`;

// These two scripts rely on BullMQ's keys, which versions 5 and 6 share. A script is atomic, so it lists a job once
// even while that job moves from one state to another.
const listUnfinished = `
  local jobs = {}
  local states = {wait = 'waiting', prioritized = 'waiting', active = 'active', delayed = 'delayed', failed = 'failed'}
  for _, queue in ipairs(ARGV) do
    for key, state in pairs(states) do
      local read = (key == 'wait' or key == 'active') and 'LRANGE' or 'ZRANGE'
      for _, id in ipairs(redis.call(read, queue .. ':' .. key, 0, -1)) do
        -- A scheduler's next job is always there.
        if state == 'active' or not string.find(id, '^repeat:') then
          local fields = redis.call('HMGET', queue .. ':' .. id, 'failedReason', 'atm', 'opts')
          table.insert(jobs, {queue = queue, id = id, state = state, reason = fields[1], made = fields[2],
            options = fields[3], lock = redis.call('GET', queue .. ':' .. id .. ':lock')})
        end
      end
    end
  end
  return #jobs == 0 and '[]' or cjson.encode(jobs)`;

const requeue = `
  local queue, id, lock = unpack(ARGV)
  if (redis.call('GET', queue .. ':' .. id .. ':lock') or '') ~= lock then return 0 end
  local found = redis.call('LREM', queue .. ':active', 1, id)
    + redis.call('ZREM', queue .. ':delayed', id) + redis.call('ZREM', queue .. ':failed', id)
  if found == 0 then return 0 end
  redis.call('DEL', queue .. ':' .. id .. ':lock')
  redis.call('RPUSH', queue .. ':wait', id)
  redis.call('ZADD', queue .. ':marker', 0, '0')
  return 1`;

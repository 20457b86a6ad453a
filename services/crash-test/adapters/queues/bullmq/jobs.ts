import { Job, type JobsOptions, Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { UsageError } from '../../../../../shared/model/errors.ts';
import type { JobWork } from '../../../definition/definition.ts';
import type { Journal } from '../../../engine/run/journal.ts';
import { ownerOf, type WorkerProcess, type WorkerProcesses } from '../../../engine/run/worker-processes.ts';
import { queueKeys } from '../../redis/commands.ts';
import { redisPeer } from '../../redis/proxy.ts';

/** How long BullMQ, with its default settings, leaves a dead worker's job alone. */
const stallMs = 30_000;

export const queueKeyOf = ({ prefix, queue }: JobWork): string => `${prefix}:${queue}`;

/** Pauses between the tries of work that keeps failing, perhaps until a lease runs out. */
export const retryAfterMs = (tries: number): number => (tries === 0 ? 0 : Math.min(2_000, 30 * 3 ** tries));

/** Takes the id that BullMQ would have counted up to, which its own checks allow nobody to choose. */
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
export class BullMqJobs {
  readonly notes = new Set<string>();
  readonly #redis: Redis;
  readonly #workers: WorkerProcesses;
  readonly #journal: Journal;
  readonly #queues = new Map<string, Queue>();
  readonly #retries = new Map<string, { tries: number; atMs: number }>();
  /** BullMqJobs to which the test itself gave one attempt. */
  readonly #singleAttempts = new Set<string>();
  #unfinished: UnfinishedJob[] = [];

  constructor(redis: Redis, workers: WorkerProcesses, journal: Journal) {
    this.#redis = redis;
    this.#workers = workers;
    this.#journal = journal;
  }

  /** `stuck`: all that is left has failed again after a retry. */
  get state(): 'busy' | 'stuck' | 'done' {
    const left = this.#unfinished.filter(({ final }) => !final);
    const keepsFailing = (job: UnfinishedJob): boolean => this.#awaitsRetry(job) && this.#retryOf(job).tries >= 2;
    return left.length === 0 ? 'done' : left.every(keepsFailing) ? 'stuck' : 'busy';
  }

  /** Says what is wrong with the first job that has not completed. */
  describe({ finalToo = false } = {}): string | undefined {
    const job = this.#unfinished.find(({ final }) => finalToo || !final);
    if (!job) return undefined;
    const why = job.reason && job.state !== 'active' ? `fails with "${job.reason}"` : `is still ${job.state}`;
    return `${labelOf(job)} ${why}`;
  }

  /** A job has the same id in every run, in whatever order it comes, and when it comes again. */
  async add(work: JobWork, number: number, jobsInQueue: number): Promise<void> {
    const key = queueKeyOf(work);
    let queue = this.#queues.get(key);
    if (!queue) {
      queue = new Queue(work.queue, { connection: this.#redis, prefix: work.prefix, skipVersionCheck: true });
      this.#queues.set(
        key,
        queue.on('error', () => {}),
      );
      await this.#redis.incrby(`${key}:id`, jobsInQueue);
    }
    const id = String(work.options.jobId ?? number);
    if (Number(work.options.attempts) <= 1) this.#singleAttempts.add(`${key}:${id}`);
    await queue.remove(id);
    await NumberedJob.create(queue, work.name, work.data, { ...(work.options as JobsOptions), jobId: id }).catch(
      (error) => {
        throw new UsageError(`BullMQ refuses the job for ${work.queue}: ${error.message}`);
      },
    );
    this.#unfinished.push({ queue: key, id, state: 'waiting', attempts: 1 });
    // What waited for this job may succeed now.
    this.#retries.clear();
  }

  async tend(): Promise<void> {
    const queues = [...new Set([...this.#queues.keys(), ...this.#workers.consumedQueues])];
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
        final: job.state === 'failed' && (attemptsLeft || this.#singleAttempts.has(`${job.queue}:${job.id}`)),
      };
    });

    for (const job of this.#heldBy(({ group }) => !group.running)) {
      await this.#ageKeys();
      await this.#requeue(job, `the lock on ${labelOf(job)} runs out, and the job is delivered again`);
    }
    if (!this.#unfinished.every((job) => this.#awaitsRetry(job))) return;
    for (const job of this.#unfinished.filter(({ final }) => !final)) {
      const retry = this.#retryOf(job);
      if (performance.now() - retry.atMs < retryAfterMs(retry.tries)) continue;
      Object.assign(retry, { tries: retry.tries + 1, atMs: performance.now() });
      if (job.state === 'failed' && job.attempts <= 1)
        this.notes.add(
          `A job in ${queueName(job)} has only one attempt, and was retried as an operator would. Give it attempts.`,
        );
      await this.#requeue(
        job,
        job.reason ? `${labelOf(job)} failed with "${job.reason}", and is tried again` : `${labelOf(job)} is due`,
      );
    }
  }

  /** Takes its jobs from a worker that lives, as BullMQ does from one that has stalled. */
  async takeFrom(member: WorkerProcess): Promise<void> {
    await this.tend();
    for (const job of this.#heldBy((holder) => holder === member)) {
      await this.#requeue(job, `the lock on ${labelOf(job)} runs out, and the job is delivered again`);
    }
  }

  isInHandOf(member: WorkerProcess): boolean {
    const mayTake = member.lockOwners.size > 0 && this.#unfinished.some(({ state }) => state === 'waiting');
    return mayTake || this.#heldBy((holder) => holder === member).length > 0;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#queues.values()].map((queue) => queue.close()));
  }

  #heldBy(matches: (holder: WorkerProcess) => boolean): UnfinishedJob[] {
    const holders = this.#workers.members.filter(matches);
    return this.#unfinished.filter(
      ({ lock }) => lock && holders.some(({ lockOwners }) => lockOwners.has(ownerOf(lock))),
    );
  }

  #awaitsRetry({ state }: UnfinishedJob): boolean {
    return state === 'delayed' || state === 'failed';
  }

  #retryOf({ queue, id }: UnfinishedJob): { tries: number; atMs: number } {
    const retry = this.#retries.get(`${queue}:${id}`) ?? { tries: 0, atMs: 0 };
    this.#retries.set(`${queue}:${id}`, retry);
    return retry;
  }

  async #requeue(job: UnfinishedJob, text: string): Promise<void> {
    Object.assign(job, { state: 'waiting' });
    const moved = await this.#redis.eval(requeue, 0, job.queue, job.id, job.lock || '');
    if (moved) this.#journal.note('repair', redisPeer, text);
  }

  /** Nobody waits for the stall, but a worker's own lock in Redis would have run out during it. */
  async #ageKeys(): Promise<void> {
    for (const key of await this.#redis.keys('*')) {
      const isBullMqs =
        queueKeys.test(key) || [...this.#workers.consumedQueues].some((queue) => key.startsWith(`${queue}:`));
      const leftMs = isBullMqs ? -1 : await this.#redis.pttl(key);
      if (leftMs >= 0) await this.#redis.pexpire(key, leftMs - stallMs);
    }
  }
}

const queueName = ({ queue }: UnfinishedJob): string => queue.slice(queue.lastIndexOf(':') + 1);
const labelOf = (job: UnfinishedJob): string => `job ${job.id} of ${queueName(job)}`;

// These two know BullMQ's keys, which versions 5 and 6 share. One script sees a job that is on the move only once.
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

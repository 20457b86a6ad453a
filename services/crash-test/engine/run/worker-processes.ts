import type { Server, Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { loopback } from '../../../supervisor/processes/free-port.ts';
import type { Sandbox } from '../../../supervisor/sandbox/sandbox.ts';
import { callWorker, httpProxy, OutsideService } from '../../adapters/http/http.ts';
import { postgresProxy } from '../../adapters/postgres/proxy.ts';
import { type InterceptedRequest, type Interceptor, proxyServer, type RequestOutcome } from '../../adapters/proxy.ts';
import { redisProxy } from '../../adapters/redis/proxy.ts';
import { missing } from '../../adapters/stores.ts';
import type { ProcessGroup } from '../fixture/commands.ts';
import { environmentFor, workerVariable } from '../fixture/environment.ts';
import type { Fixture, RunData } from '../fixture/fixture.ts';
import type { Journal } from './journal.ts';

export const producerName = 'send';

/** One process of a worker. It has proxies of its own, so each step is known to be its. */
export interface WorkerProcess {
  readonly worker: string;
  readonly label: string;
  readonly sandbox: Sandbox;
  readonly port: number;
  readonly group: ProcessGroup;
  /** Whom it has connected to. */
  readonly peers: Set<string>;
  /** The part before the colon of each token with which it locks BullMQ jobs. */
  readonly lockOwners: Set<string>;
  listening: boolean;
  ready: boolean;
  killed: boolean;
}

export type Intercept = (
  member: WorkerProcess,
  request: InterceptedRequest,
  deliver: () => Promise<RequestOutcome | undefined>,
) => Promise<boolean>;

export interface CrewOptions {
  readonly fixture: Fixture;
  readonly runData: RunData;
  readonly journal: Journal;
  readonly carry: Intercept;
  readonly signal: AbortSignal;
  fail(error: unknown): void;
}

/** A worker that has connected, and then been this calm, is taken to wait for work. */
const readyAfterMs = 150;
const restartAfterMs = 100;

/** The processes of one run. A worker that ends is started again, as a supervisor would. */
export class WorkerProcesses {
  readonly members: WorkerProcess[] = [];
  readonly outside: Readonly<Record<string, OutsideService>>;
  /** The BullMQ queues from which somebody takes jobs, as their keys up to the last colon. */
  readonly consumedQueues = new Set<string>();
  /** How often a worker has ended by itself. */
  exits = 0;
  readonly #options: CrewOptions;
  readonly #current = new Map<string, WorkerProcess>();
  readonly #sockets = new Set<Socket>();
  readonly #starting = new Set<Promise<unknown>>();

  constructor(options: CrewOptions) {
    this.#options = options;
    this.outside = Object.fromEntries(options.fixture.test.outside.map((name) => [name, new OutsideService()]));
  }

  get ready(): boolean {
    return [...this.#current.values()].every(({ ready, group }) => ready && group.running);
  }

  get busy(): boolean {
    return this.#starting.size > 0 || this.members.some(({ group }) => group.busy);
  }

  current(worker: string): WorkerProcess | undefined {
    return this.#current.get(worker);
  }

  async start(): Promise<void> {
    await Promise.all(Object.keys(this.#options.fixture.test.workers).map((worker) => this.#supervise(worker)));
  }

  /** Starts a process that nobody starts again. */
  launch(
    worker: string,
    label: string,
    command = this.#options.fixture.test.workers[worker] ?? '',
  ): Promise<WorkerProcess> {
    return this.#track(this.#launch(worker, label, command));
  }

  async kill(member: WorkerProcess): Promise<void> {
    member.killed = true;
    await member.group.kill();
  }

  /** Finds out who has become ready. */
  async check(): Promise<void> {
    const { fixture, journal } = this.#options;
    for (const member of this.members.filter(({ worker, group }) => group.running && worker !== producerName)) {
      const isCalled = fixture.test.work.some((work) => work.kind === 'request' && work.worker === member.worker);
      if (member.ready) continue;
      member.listening ||= (await member.sandbox.connect(member.port))?.destroy() !== undefined;
      const waits = member.lockOwners.size > 0 || (member.peers.size > 0 && journal.calmMs >= readyAfterMs);
      member.ready = member.listening || (waits && !isCalled);
      // In a crash loop, coming up again is no progress.
      if (member.ready && this.exits < 3) journal.progress();
    }
  }

  /** What the workers last printed. */
  lastOutput(members = this.members): string[] {
    const spoken = members.filter(({ group }) => group.lastOutput().length > 0);
    // A process that ended by itself has most to tell.
    const teller =
      spoken.findLast(({ group, killed }) => !group.running && !group.succeeded && !killed) ?? spoken.at(-1);
    return teller?.group.lastOutput() ?? [];
  }

  /** Call this after the run's signal has been aborted. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#starting);
    await Promise.all(this.members.map((member) => this.kill(member)));
    for (const socket of this.#sockets) socket.destroy();
  }

  #track<Value>(starting: Promise<Value>): Promise<Value> {
    this.#starting.add(starting);
    return starting.finally(() => this.#starting.delete(starting));
  }

  async #supervise(worker: string): Promise<void> {
    const { fixture, runData, journal, signal, fail } = this.#options;
    const member = await this.launch(worker, worker);
    this.#current.set(worker, member);
    const restart = async (): Promise<void> => {
      if (signal.aborted) return;
      if (!member.killed) {
        journal.note('repair', worker, `${worker} ${member.group.howItEnded}`);
        await sleep(this.exits++ * restartAfterMs, undefined, { ref: false });
      }
      if (runData.redis) await expireCeleryTasks(runData.redis.client);
      const { afterKill } = fixture.test;
      if (afterKill && journal.item >= 0) {
        const inTime = AbortSignal.any([signal, AbortSignal.timeout(60_000)]);
        await this.#track(fixture.runCommand('afterKill', afterKill, runData, inTime));
        journal.note('repair', worker, 'afterKill has run');
      }
      await this.#supervise(worker);
      journal.note('repair', worker, `${worker} is started again`);
    };
    member.group.ended.then(restart).catch(fail);
  }

  async #launch(worker: string, label: string, command: string): Promise<WorkerProcess> {
    const { fixture, runData, journal, carry, signal, fail } = this.#options;
    const { test, builtInWords } = fixture;
    signal.throwIfAborted();
    const sandbox = await fixture.commands.sandboxes.open();
    const expose = async (proxy: Server): Promise<string> => {
      proxy.on('connection', (socket) => this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket))));
      return `${loopback}:${await sandbox.expose(proxy)}`;
    };
    const interceptor: Interceptor = {
      carry: (request, deliver) => carry(member, request, deliver),
      connected: (peer) => member.peers.add(peer),
      awaits: (answer) => journal.awaits(answer),
    };

    const databases: Record<string, string> = {};
    const onUncommitted = (connection: object, has: boolean): void =>
      void journal.uncommitted[has ? 'add' : 'delete'](connection);
    for (const [peer, { url }] of Object.entries(runData.databases)) {
      const host = await expose(
        postgresProxy({ url, peer, builtInWords, sharesSession: fixture.embedded, onUncommitted }, interceptor),
      );
      databases[peer] = Object.assign(new URL(url), { host }).href;
    }
    const onTake = (queue: string, token = ''): void => {
      this.consumedQueues.add(queue);
      member.lockOwners.add(ownerOf(token));
    };
    const redis = runData.redis
      ? redisProxy({ url: runData.redis.url, onTake }, interceptor)
      : proxyServer(() => fail(missing('Redis')));
    const port = await sandbox.reservePort();
    const others: Record<string, string> = { PORT: String(port) };
    for (const [name, service] of Object.entries(this.outside)) {
      others[name] = `http://${await expose(httpProxy(name, interceptor, async (call) => service.answer(call)))}`;
    }
    for (const name of Object.keys(test.workers)) {
      const proxy = httpProxy(name, interceptor, async (call) => {
        const callee = this.current(name);
        return callee?.group.running ? callWorker(callee, call, signal) : undefined;
      });
      others[workerVariable(name)] = `http://${await expose(proxy)}`;
    }

    const variables = environmentFor(test, { databases, redis: `redis://${await expose(redis)}`, others });
    const group = fixture.commands.start(worker, command, variables, sandbox);
    const member: WorkerProcess = {
      worker,
      label,
      sandbox,
      port,
      group,
      peers: new Set(),
      lockOwners: new Set(),
      listening: false,
      ready: false,
      killed: false,
    };
    this.members.push(member);
    return member;
  }
}

/**
 * Ends the visibility time-out of the tasks that Celery has handed out. It looks for them when a worker starts, and
 * after that only every 100 s.
 */
async function expireCeleryTasks(redis: Redis): Promise<void> {
  const takenAt = 'unacked_index';
  await redis.zunionstore(takenAt, 1, takenAt, 'WEIGHTS', 0);
}

export const ownerOf = (token: string): string => token.replace(/:[^:]*$/, '');

import type { Sandbox } from '../../../shared/host/sandbox/sandbox.ts';
import type { CrashFault, JobWork, RunEnd } from '../definition/definition.ts';

// What the engine needs from a data store and from a queue library. The engine knows no product by name. To add MySQL
// or RabbitMQ, write a folder that implements these interfaces, and name it in `stores.ts`.

/** A server whose data is under test. One object serves all the runs of a test. */
export interface DataStore {
  /** Gives the empty data on which `setup` works. */
  openForSetup(): Promise<StoreSession>;
  /**
   * Gives a copy of what `setup` left. Runs that go on at the same time have different values of `slot`.
   * The store tells `log` what it does by itself, such as delivering a job again.
   */
  openForRun(slot: number, log: RunLog): Promise<StoreSession>;
  /** The faults that this store cannot undergo, each with the reason. */
  readonly unavailableFaults?: Partial<Record<CrashFault, string>>;
  close(): Promise<void>;
}

/** The data that one run has to itself, in one store. */
export interface StoreSession {
  /**
   * Makes the store reachable in a sandbox, and gives the variables that lead to it there.
   * Where the sandbox has ports of its own, the store's usual port leads to it too.
   */
  expose(sandbox: Sandbox, interceptor: Interceptor): Promise<Variables>;
  /** Everything that the store holds, as tables. Gives nothing if a worker's open transaction is in the way. */
  snapshot(): Promise<readonly NamedTable[] | undefined>;
  /** What a test's own `setup` and `expect` functions get from this store. */
  readonly forTest?: Partial<Pick<RunEnd, 'databases' | 'outside'>>;
  /** The queue through which this store takes the test's `jobs`. */
  readonly jobQueue?: JobQueue;
  /** Whether a worker has written something that it has not yet committed. */
  readonly hasUncommittedWrites?: boolean;
  /** Whether somebody waits for a lock whose holder has been silent for this long. */
  hasLockWaiter?(silentForMs: number): Promise<boolean>;
  /** Makes every sequence skip this many numbers, which shows the values that come from one. */
  shiftSequences?(by: number): Promise<void>;
  /**
   * Moves back the times that this run has stored, so that they look as they would `byMs` later. The `fixedTimesMs` are
   * left alone, because they come from the test and not from a clock. Resolves to whether anything was moved.
   */
  passTime?(byMs: number, fixedTimesMs: readonly number[]): Promise<boolean>;
  /** Erases everything, as a broker that keeps nothing on disk does when it restarts. */
  wipe?(): Promise<unknown>;
  /** Called after a worker has died, and before it is started again. */
  afterWorkerDeath?(): Promise<void>;
  /** For a session from `openForSetup`, this keeps the data for the runs to copy. */
  close(): Promise<void>;
}

export type Variables = Readonly<Record<string, string>>;

/** A stored time that is further than this from now is taken for data, and not for a lease or a delay. */
export const nearNowMs = 2 * 24 * 3_600_000;

export interface RunLog {
  note(kind: 'repair', where: string, text: string): void;
  /** Whether work that has been retried this often, last at `triedAtMs`, should now be tried again. */
  isRetryDue(tries: number, triedAtMs: number): boolean;
}

/** For data on which no run is made, such as that of `setup`. */
export const noLog: RunLog = { note() {}, isRetryDue: () => false };

/** `stuck` means that all the work that is left has failed several times, and is still being tried. */
export type WorkState = 'busy' | 'stuck' | 'done';

/** A queue library's jobs in one run. It does at once what the library would do after its time-outs. */
export interface JobQueue {
  /** The name of the server, as the report's diagram shows it. */
  readonly peer: string;
  readonly state: WorkState;
  /** Whether a job has used up its attempts, even if it was retried after that. */
  readonly hasGivenUp: boolean;
  /** Remarks for the report. */
  readonly notes: ReadonlySet<string>;
  /** Adds `job`, which has the same id in every run. `all` are the test's jobs, in their listed order. */
  add(job: JobWork, all: readonly JobWork[]): Promise<void>;
  /** Reads the jobs' states, frees the jobs of dead workers, and retries those that have failed. */
  update(): Promise<void>;
  /** Says which of these jobs has no consumer, if one has none. */
  describeUnconsumed(jobs: readonly JobWork[]): string | undefined;
  /** Says what is wrong with the first job that has not completed. A job that failed for good counts only if asked. */
  describeUnfinished(options?: { includeFinal?: boolean }): string | undefined;
  /** Whether this process has asked for a job. */
  isConsumer(client: ClientProcess): boolean;
  /** Whether this process holds a job, or is about to take one. */
  isInHandOf(client: ClientProcess): boolean;
  /** Takes its jobs away from a living process, as the library does when a worker stalls. */
  takeFrom(client: ClientProcess): Promise<void>;
}

export interface ClientProcess {
  readonly running: boolean;
}

export interface Subscription {
  hangUp(): void;
}

/** Each proxy hands the requests of one process to this, which may delay them or lose them. */
export interface Interceptor {
  readonly client: ClientProcess;
  /**
   * Calls `deliver` when the request may go on, if it ever may. `deliver` gives nothing if the server hung up.
   * Resolves to whether the worker gets its answer. If it does not, the proxy must end the connection.
   */
  intercept(request: InterceptedRequest, deliver: Deliver): Promise<boolean>;
  connected(peer: string): void;
  /** Hands over a connection that waits for notifications, as after LISTEN or SUBSCRIBE, so that a fault can end it. */
  subscribed(connection: Subscription): void;
  /** Tells the engine that the worker awaits an answer to something that is no step, such as its login. */
  awaits<Answer>(answer: Promise<Answer>): Promise<Answer>;
  /** Ends the whole test with this error. */
  fail(error: unknown): void;
}

/** For a command whose requests are not under test, such as a migration. */
export const passThrough: Interceptor = {
  client: { running: true },
  intercept: async (_request, deliver) => (await deliver()) !== undefined,
  connected() {},
  subscribed() {},
  awaits: (answer) => answer,
  fail() {},
};

export type Deliver = (change?: DeliveryChange) => Promise<RequestOutcome | undefined>;

/** What a fault can ask of a proxy, other than to end the connection. */
export interface DeliveryChange {
  /** The request has no effect, and is answered with an error. Only HTTP tells the two kinds apart. */
  readonly refusal?: 'fail' | 'throttle';
  /** For a statement that commits by itself. It is carried out, and commits only when this has resolved. */
  beforeCommit?(outcome: RequestOutcome): Promise<void>;
}

/** One statement, command or call of a worker, for which it awaits an answer. */
export interface InterceptedRequest {
  /** The protocol. `caller` stands for the worker's own answer to one of the test's requests. */
  readonly wire: string;
  /** Whom it goes to, as the report names them. */
  readonly peer: string;
  /** What stands before the text in the report, such as `Redis: `. */
  readonly prefix: string;
  readonly text: string;
  /** How a sentence of the report refers to it, if its text would be unclear there. */
  readonly mention?: string | undefined;
  /** The text without the values that change from one run to the next. */
  readonly normalized: string;
  /**
   * - `own`: the application wrote it.
   * - `take`: it asks a queue for work.
   * - `queue`: it is a queue library's bookkeeping, such as an acknowledgement.
   * - `framing`: it is BEGIN, ROLLBACK or the like. The report shows these, but no fault is injected at them.
   */
  readonly role: 'own' | 'take' | 'queue' | 'framing';
  /** What it does, where that matters to the engine. `end` ends a transaction that changes nothing. */
  readonly action?: 'begin' | 'end' | 'commit' | 'enqueue' | 'acknowledge' | 'subscribe' | 'change-schema' | undefined;
  /** The columns to which it adds 1, or which it sets to a time in the future, each as `table.column`. */
  readonly counters?: readonly string[] | undefined;
  /** It goes to a message broker, whose clients repeat a request by themselves when its answer is lost. */
  readonly toBroker?: boolean;
  /** The server may rightly keep it waiting for ever. */
  readonly blocks?: boolean | undefined;
  /** It may take a job from a `JobQueue`, which then knows whether work is waiting. */
  readonly takesJob?: boolean | undefined;
}

export interface RequestOutcome {
  /** It returned or changed something. */
  readonly found: boolean;
  /** It made a change that outlives the worker. */
  readonly durable: boolean;
  /** A few words for the report, such as `1 row`. */
  readonly result: string;
  /** It was a transaction by itself, whose commit `beforeCommit` can hold back. */
  readonly isAutocommit?: boolean;
  /** It was a COMMIT, and the server rolled back instead, because an earlier statement had failed. */
  readonly wasRolledBack?: boolean;
  /** The answer showed that it was no step after all. */
  readonly role?: 'framing';
  /** It was a call with an idempotency key. */
  readonly hasKey?: boolean | undefined;
}

/** Every value is text. A value inside JSON has a column of its own, such as `body.amount`. */
export type DataRow = Readonly<Record<string, string | null>>;

/** A table of a database, or anything else in that shape: a key, a queue's waiting jobs, or a service's calls. */
export interface DataTable {
  /**
   * - `cache`: a key that expires, and that the worker reads itself, as it does a lock. It may be there or not.
   * - `reused-keys`: calls that a service refused, because another call had had the same idempotency key.
   * - `bookkeeping`: a library's own data, which has no rows here.
   */
  readonly kind: 'table' | 'key' | 'cache' | 'jobs' | 'calls' | 'reused-keys' | 'refusals' | 'bookkeeping';
  readonly rows: readonly DataRow[];
  /** For a key whose name holds an id: that name with `*` for the id. All such keys are compared as one table. */
  readonly group?: string | undefined;
  /** How many of its rows each failed attempt may repeat. */
  readonly repeats?: number;
  /** The columns that take their values from a sequence, or refer to a column that does. */
  readonly serials?: readonly string[];
  /** Of a large table, only the rows written since `setup` are here, with one more row that counts the others. */
  readonly isPartial?: boolean;
}

export type NamedTable = readonly [name: string, table: DataTable];

/** Turns any value into a row, with a column for each value inside it. Text that holds JSON counts as that JSON. */
export function toDataRow(value: unknown, path = '', row: Record<string, string | null> = {}): DataRow {
  const inner = typeof value === 'string' && /^[[{]/.test(value) ? parseIfJson(value) : value;
  if (typeof inner !== 'object' || inner === null)
    row[path] = inner === null || inner === undefined ? null : String(inner);
  else if (path !== '' && Object.keys(inner).length === 0) row[path] = JSON.stringify(inner);
  else for (const [key, item] of Object.entries(inner)) toDataRow(item, path === '' ? key : `${path}.${key}`, row);
  return row;
}

export function parseIfJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

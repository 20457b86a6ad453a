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
   * With no `interceptor`, requests are passed on unread.
   */
  expose(sandbox: Sandbox, interceptor?: Interceptor): Promise<Variables>;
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
  /** Makes every sequence count on from another number, which shows the values that come from one. */
  shiftSequences?(): Promise<void>;
  /** Erases everything, as a broker that keeps nothing on disk does when it restarts. */
  wipe?(): Promise<unknown>;
  /** Called after a worker has died, and before it is started again. */
  afterWorkerDeath?(): Promise<void>;
  /** For a session from `openForSetup`, this keeps the data for the runs to copy. */
  close(): Promise<void>;
}

export type Variables = Readonly<Record<string, string>>;

export interface RunLog {
  note(kind: 'repair', where: string, text: string): void;
}

/** `stuck` means that all the work that is left has failed several times, and is still being tried. */
export type WorkState = 'busy' | 'stuck' | 'done';

/** The pause before work that keeps failing is tried again. It may be waiting for a lease to run out. */
export const retryAfterMs = (tries: number): number => (tries === 0 ? 0 : Math.min(2_000, 30 * 3 ** tries));

/** A queue library's jobs in one run. It does at once what the library would do after its time-outs. */
export interface JobQueue {
  /** The name of the server, as the report's diagram shows it. */
  readonly peer: string;
  readonly state: WorkState;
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

/** Each proxy hands the requests of one process to this, which may delay them or lose them. */
export interface Interceptor {
  readonly client: ClientProcess;
  /**
   * Calls `deliver` when the request may go on, if it ever may. `deliver` gives nothing if the server hung up.
   * Resolves to whether the worker gets its answer. If it does not, the proxy must end the connection.
   */
  intercept(request: InterceptedRequest, deliver: Deliver): Promise<boolean>;
  connected(peer: string): void;
  /** Tells the engine that the worker awaits an answer to something that is no step, such as its login. */
  awaits<Answer>(answer: Promise<Answer>): Promise<Answer>;
  /** Ends the whole test with this error. */
  fail(error: unknown): void;
}

export type Deliver = () => Promise<RequestOutcome | undefined>;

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
  readonly action?: 'begin' | 'end' | 'commit' | 'enqueue' | 'acknowledge' | 'change-schema' | undefined;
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
}

/** Every value is text. A value inside JSON has a column of its own, such as `body.amount`. */
export type DataRow = Readonly<Record<string, string | null>>;

/** A table of a database, or anything else in that shape: a key, a queue's waiting jobs, or a service's calls. */
export interface DataTable {
  readonly kind: 'table' | 'key' | 'jobs' | 'calls' | 'refusals' | 'bookkeeping';
  readonly rows: readonly DataRow[];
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

// What a crash test says: as its author writes it, and once it has been checked.

export const crashFaults = ['kill', 'cut', 'lost-answer', 'rival', 'duplicate', 'reorder', 'wipe-broker'] as const;
export type CrashFault = (typeof crashFaults)[number];

type OneOrMore<Item> = Item | readonly Item[];

/** The keys of a crash-test file. */
export interface CrashTest {
  /** A command for the shell, or several by name. */
  readonly worker: string | Readonly<Record<string, string>>;
  /** For one database, or for several by the names of the variables that lead to them. */
  readonly setup?: OneOrMore<SetupInput> | Readonly<Record<string, OneOrMore<SetupInput>>>;
  readonly jobs?: OneOrMore<Pick<JobWork, 'queue'> & Partial<Omit<JobWork, 'kind'>>>;
  readonly requests?: OneOrMore<Pick<RequestWork, 'path'> & Partial<Omit<RequestWork, 'kind'>>>;
  readonly send?: OneOrMore<string>;
  readonly afterKill?: string;
  readonly expect?: OneOrMore<RowExpectation> | ExpectFunction;
  /** Tables and columns that the default verdict leaves out. */
  readonly ignore?: OneOrMore<string>;
  readonly outside?: OneOrMore<string>;
  /** Addresses, or variables that hold them, which a command may try to reach in vain, as telemetry does. */
  readonly disregard?: OneOrMore<string>;
  readonly env?: Readonly<Record<string, string | number | boolean>>;
  readonly faults?: OneOrMore<CrashFault>;
  readonly depth?: number;
  /** In seconds, or as `500ms`. */
  readonly timeout?: number | string;
  /** Stands for the file's folder. Default: the working directory. */
  readonly cwd?: string;
}

type SetupInput = string | { readonly run: string } | { readonly sql: string } | SetupFunction;

export interface TestDatabase {
  readonly url: string;
  sql(text: string, values?: unknown[]): Promise<Record<string, unknown>[]>;
}

export type SetupFunction = (database: TestDatabase) => unknown;

/** Fails the run by throwing, or by returning false. It may be called several times in one run. */
export type ExpectFunction = (end: RunEnd) => unknown;

/** `url` and `sql` are those of the first database. */
export interface RunEnd extends TestDatabase {
  readonly databases: Readonly<Record<string, TestDatabase>>;
  /** The calls that took effect at each outside service. */
  readonly outside: Readonly<Record<string, readonly OutsideCall[]>>;
  /** The last answer to each delivery of a request. `request` counts from 0. */
  readonly answers: readonly { readonly request: number; readonly status: number; readonly body: unknown }[];
}

export interface OutsideCall {
  readonly method: string;
  readonly path: string;
  readonly body: unknown;
}

export interface RowExpectation {
  readonly sql: string;
  /** Each a mapping of columns, a list of values, or the one value. */
  readonly rows: readonly unknown[];
  readonly database?: string | undefined;
}

export type SetupStep =
  { readonly file: string } | { readonly run: string } | { readonly sql: string } | { readonly call: SetupFunction };

export interface JobWork {
  readonly kind: 'job';
  readonly queue: string;
  readonly name: string;
  readonly data: unknown;
  readonly options: Readonly<Record<string, unknown>>;
  readonly prefix: string;
}

export interface RequestWork {
  readonly kind: 'request';
  readonly method: string;
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
  /** Text is sent as it is, and anything else as JSON. */
  readonly body: unknown;
  readonly worker: string;
}

export type WorkItem = JobWork | RequestWork | { readonly kind: 'send'; readonly command: string };

export interface CheckedCrashTest {
  readonly folder: string;
  readonly workers: Readonly<Record<string, string>>;
  readonly databases: Readonly<Record<string, readonly SetupStep[]>>;
  readonly work: readonly WorkItem[];
  readonly afterKill?: string | undefined;
  readonly expect?: readonly RowExpectation[] | ExpectFunction | undefined;
  readonly ignore: readonly string[];
  readonly outside: readonly string[];
  readonly disregard: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly faults: readonly CrashFault[];
  readonly depth: number;
  readonly timeoutMs: number | undefined;
  /** A database that nobody connects to is no sign that the worker goes past the proxies. */
  readonly mayLeaveDatabasesUnused?: boolean;
}

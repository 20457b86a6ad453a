// What a crash test says: as its author writes it, and once it has been checked.

/** In the order in which they are tried, which puts first those whose failures tend to do most harm. */
export const crashFaults = [
  'kill',
  'duplicate',
  'lost-answer',
  'cut',
  'error',
  'reorder',
  'rival',
  'delay',
  'sigterm',
  'outage',
  'wipe-broker',
] as const;
export type CrashFault = (typeof crashFaults)[number];

export const workOrders = ['same-end', 'any-end', 'as-listed'] as const;
export type WorkOrder = (typeof workOrders)[number];

type OneOrMore<Item> = Item | readonly Item[];

/** The keys of a crash-test file. */
export interface CrashTest {
  /** A command for the shell, or several by name. */
  readonly worker: string | Readonly<Record<string, string>>;
  /** For one database, or for several by the names of the variables that lead to them. */
  readonly setup?: OneOrMore<SetupInput> | Readonly<Record<string, OneOrMore<SetupInput>>>;
  /** Runs in each run, once the workers have started and before the work. */
  readonly seed?: OneOrMore<SetupInput | RequestInput>;
  readonly jobs?: OneOrMore<Pick<JobWork, 'queue'> & Partial<Omit<JobWork, 'kind'>>>;
  readonly requests?: OneOrMore<RequestInput>;
  readonly send?: OneOrMore<string>;
  readonly afterKill?: string;
  readonly expect?: OneOrMore<RowExpectation> | ExpectFunction;
  /** Tables and columns that the default verdict leaves out. */
  readonly ignore?: OneOrMore<string>;
  /** Each is named by a variable that gets its URL, or by its host. */
  readonly outside?: OneOrMore<string> | Readonly<Record<string, OutsideInput | null>>;
  readonly order?: WorkOrder;
  /** The ids of known failures, in which `*` stands for any text. */
  readonly accept?: OneOrMore<string>;
  /** The port on which the workers insist on listening, or one for each worker by its name. */
  readonly port?: number | Readonly<Record<string, number>>;
  /** In place of `postgresql` in the databases' URLs. */
  readonly scheme?: string;
  /** Settings of the PostgreSQL server. */
  readonly postgres?: Readonly<Record<string, string | number | boolean>>;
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

type RequestInput = Pick<RequestWork, 'path'> &
  Partial<Omit<RequestWork, 'kind' | 'hmac'>> & { readonly hmac?: Pick<Hmac, 'secret'> & Partial<Hmac> };

type OutsideInput = Partial<Omit<OutsideService, 'answers'>> & {
  readonly answers?: OneOrMore<Pick<ScriptedAnswer, 'path'> & Partial<ScriptedAnswer>>;
};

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
  /** Later requests can use its answer, as `{{NAME.body.id}}`. */
  readonly name?: string | undefined;
  readonly hmac?: Hmac | undefined;
}

/** How the signature is made that a request's headers hold as `{{hmac}}`. */
export interface Hmac {
  /** Text, or `base64:` and the bytes of the key. */
  readonly secret: string;
  /** What is signed, such as `{{now}}.{{body}}`. */
  readonly of: string;
  readonly algorithm: 'sha1' | 'sha256' | 'sha512';
  readonly encoding: 'hex' | 'base64';
}

/** An item of the kind `own` stands for all the work of a worker that finds its own, in its tables or by a clock. */
export type WorkItem =
  JobWork | RequestWork | { readonly kind: 'send'; readonly command: string } | { readonly kind: 'own' };

export interface OutsideService {
  /** How many calls each failed attempt may repeat. */
  readonly repeats: number;
  /** The header or the field that holds the idempotency key, if it has none of the usual names. */
  readonly key?: string | undefined;
  /** The name under which a program that has it built in reaches the service. */
  readonly host?: string | undefined;
  readonly answers: readonly ScriptedAnswer[];
}

export interface ScriptedAnswer {
  readonly method?: string | undefined;
  /** `*` stands for any text. */
  readonly path: string;
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: unknown;
}

export interface CheckedCrashTest {
  readonly folder: string;
  readonly workers: Readonly<Record<string, string>>;
  readonly databases: Readonly<Record<string, readonly SetupStep[]>>;
  readonly work: readonly WorkItem[];
  readonly afterKill?: string | undefined;
  readonly expect?: readonly RowExpectation[] | ExpectFunction | undefined;
  readonly ignore: readonly string[];
  readonly seed: readonly (SetupStep | RequestWork)[];
  readonly outside: Readonly<Record<string, OutsideService>>;
  readonly order?: WorkOrder | undefined;
  readonly accept: readonly string[];
  /** By worker. */
  readonly ports: Readonly<Record<string, number>>;
  readonly scheme: string;
  readonly postgres: Readonly<Record<string, string>>;
  readonly disregard: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly faults: readonly CrashFault[];
  readonly depth: number;
  readonly timeoutMs: number | undefined;
  /** A database that nobody connects to is no sign that the worker goes past the proxies. */
  readonly mayLeaveDatabasesUnused?: boolean;
}

export const findsOwnWork = ({ work }: Pick<CheckedCrashTest, 'work'>): boolean => work[0]?.kind === 'own';
export const usesSend = ({ work }: Pick<CheckedCrashTest, 'work'>): boolean => work.some(({ kind }) => kind === 'send');

/** The requests that the tester sends, whether as work or to seed the data. */
export const requestsOf = ({ seed, work }: Pick<CheckedCrashTest, 'seed' | 'work'>): RequestWork[] =>
  [...seed, ...work].filter((one) => 'path' in one);

import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { noSuch, quote } from '../../../shared/api/suggest.ts';
import { count, durationMs, list, mapping, mistake, oneOf } from '../../../shared/input/file-fields.ts';
import { fileLimits } from '../../../shared/input/file-limits.ts';
import { readText } from '../../../shared/input/read-text.ts';
import { labelOf, type Path, SourceFile } from '../../../shared/input/source-file.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import {
  type CheckedCrashTest,
  type CrashTest,
  crashFaults,
  type ExpectFunction,
  type RequestWork,
  type SetupFunction,
  type SetupStep,
  type WorkItem,
  workOrders,
} from './definition.ts';
import { namesUsedIn } from './patterns.ts';

// One schema reads both a file, whose scalars are all text, and an object from a test.

const isMapping = (typed: unknown): typed is object =>
  typeof typed === 'object' && typed !== null && !Array.isArray(typed);

/** Picks a schema by the look of the value, so that a mistake is described once, by the schema that was meant. */
function byShape<Output>(pick: (typed: unknown) => z.ZodType<Output>): z.ZodType<Output> {
  return z.unknown().transform((typed, context) => {
    const { data, error } = pick(typed).safeParse(typed);
    if (error) context.issues.push(...(error.issues as z.core.$ZodRawIssue[]));
    return data as Output;
  });
}

const text = z.unknown().transform((typed, context) => {
  if (typed === undefined) return mistake(context, 'is required');
  if (typeof typed === 'object' || typeof typed === 'function') return mistake(context, 'must be text');
  return String(typed).includes('\0') ? mistake(context, 'must not hold a NUL') : String(typed);
});
const filledText = text.refine((typed) => typed.trim() !== '', 'must not be empty');
const numberFrom = (least: number, most: number): z.ZodType<number> =>
  text.pipe(count).refine((number) => number >= least && number <= most, `must be from ${least} to ${most}`);
const hostName = /^[a-z\d][a-z\d-]*(\.[a-z\d-]+)+$/;
const serviceName = new RegExp(`^[A-Za-z_]\\w*$|${hostName.source}`);
const serviceRule = 'the name of a variable, such as MAIL_URL, or of a host, such as api.stripe.com';
const headerValue = text.refine((typed) => /^[\t -~]*$/.test(typed), 'must be one line of ASCII');

function oneOrMore<Item>(item: z.ZodType<Item>, least = 1): z.ZodType<Item[]> {
  const several = list(item, least, fileLimits.maxWorkItems);
  return byShape((typed) => (Array.isArray(typed) ? several : item.transform((one) => [one])));
}

function named<Value>(name: RegExp, rule: string, value: z.ZodType<Value>): z.ZodType<Record<string, Value>> {
  const error = ({ code }: { code?: string }): string => (code === 'invalid_key' ? rule : 'must be a mapping');
  return z.record(z.string().regex(name), value, { error });
}
const byVariable = <Value>(value: z.ZodType<Value>): z.ZodType<Record<string, Value>> =>
  named(/^[A-Za-z_]\w*$/, 'must stand under the name of a variable, such as BANK_URL', value);

const setupStep = byShape<SetupStep>((typed) => {
  if (typeof typed === 'function') return z.custom<SetupFunction>().transform((call) => ({ call }));
  if (!isMapping(typed)) return filledText.transform((file) => ({ file }));
  return 'sql' in typed ? mapping({ sql: filledText }) : mapping({ run: filledText });
});
const setupSteps = oneOrMore(setupStep);

const job = mapping({
  queue: filledText.refine((typed) => !typed.includes(':'), 'must not hold a colon'),
  name: text.default('job'),
  data: z.unknown().optional(),
  options: z.custom<Record<string, unknown>>(isMapping, 'must be a mapping').optional(),
  prefix: filledText.default('bull'),
});

const method = oneOf(['get', 'post', 'put', 'patch', 'delete']).transform((typed) => typed.toUpperCase());
const path = text.refine((typed) => /^\/[!-~]*$/.test(typed), 'must start with / and be percent-encoded');
const headers = named(/^[\w!#$%&'*+.^`|~-]+$/, 'must stand under the name of a header', headerValue).default({});

const request = mapping({
  method: method.default('POST'),
  path,
  headers,
  body: z.unknown().optional(),
  worker: text.optional(),
  name: text
    .refine(
      (typed) => /^(?!(now|hmac|body)$)[A-Za-z][\w-]*$/.test(typed),
      'must be one word, other than now, hmac and body',
    )
    .optional(),
  hmac: mapping({
    secret: filledText,
    of: filledText.default('{{body}}'),
    algorithm: oneOf(['sha1', 'sha256', 'sha512']).default('sha256'),
    encoding: oneOf(['hex', 'base64']).default('hex'),
  }).optional(),
});
type TypedRequest = z.output<typeof request>;

const outsideService = mapping({
  repeats: numberFrom(0, fileLimits.maxWorkItems).default(0),
  key: filledText.optional(),
  host: text.refine((typed) => hostName.test(typed), 'must be a name such as api.stripe.com').optional(),
  answers: oneOrMore(
    mapping({
      method: method.optional(),
      path,
      status: numberFrom(200, 599).default(200),
      headers,
      body: z.unknown().optional(),
    }),
  ).default([]),
});
const plainService = outsideService.parse({});
const outsideServices = byShape<Record<string, typeof plainService>>((typed) =>
  isMapping(typed)
    ? named(
        serviceName,
        `must stand under ${serviceRule}`,
        outsideService.nullable().transform((one) => one ?? plainService),
      )
    : oneOrMore(
        text.refine((name) => serviceName.test(name), `must be ${serviceRule}`),
        0,
      ).transform((names) => Object.fromEntries(names.map((name) => [name, plainService]))),
);

const port = numberFrom(1, 65_535).refine((typed) => typed !== 5432 && typed !== 6379, 'leads to a server of the test');

const expectation = mapping({ sql: filledText, rows: list(z.unknown()), database: text.optional() });

const schema = mapping({
  worker: byShape<Record<string, string>>((typed) =>
    isMapping(typed)
      ? named(/^[A-Za-z][\w-]*$/, 'must stand under a name of letters, digits and dashes', filledText)
      : filledText.transform((worker) => ({ worker })),
  ),
  setup: byShape<Record<string, SetupStep[]>>((typed) =>
    isMapping(typed) && !('run' in typed || 'sql' in typed)
      ? byVariable(setupSteps)
      : setupSteps.transform((steps) => ({ DATABASE_URL: steps })),
  ).optional(),
  seed: oneOrMore(
    byShape<SetupStep | TypedRequest>((typed) => (isMapping(typed) && 'path' in typed ? request : setupStep)),
  ).default([]),
  jobs: oneOrMore(job).default([]),
  requests: oneOrMore(request).default([]),
  send: oneOrMore(filledText).default([]),
  afterKill: filledText.optional(),
  expect: byShape<CheckedCrashTest['expect']>((typed) =>
    typeof typed === 'function' ? z.custom<ExpectFunction>() : oneOrMore(expectation),
  ).optional(),
  ignore: oneOrMore(filledText, 0).default([]),
  outside: outsideServices.default({}),
  order: oneOf(workOrders).optional(),
  accept: oneOrMore(filledText, 0).default([]),
  port: byShape<number | Record<string, number>>((typed) =>
    isMapping(typed) ? z.record(z.string(), port) : port,
  ).optional(),
  scheme: text
    .transform((typed) => typed.replace(/:\/*$/, ''))
    .refine((typed) => /^[a-z][a-z\d+_.-]*$/.test(typed), 'must be a scheme such as postgresql+asyncpg')
    .default('postgresql'),
  postgres: named(
    /^(?!(port|listen_addresses|unix_socket_directories|data_directory|\w+_file)$)[a-z][\w.]*$/,
    'is no setting of PostgreSQL that a test can change',
    text,
  ).default({}),
  disregard: oneOrMore(filledText, 0).default([]),
  env: byVariable(text).default({}),
  faults: oneOrMore(oneOf(crashFaults), 0).default(crashFaults.filter((fault) => fault !== 'wipe-broker')),
  depth: numberFrom(1, fileLimits.maxFaultDepth).default(1),
  timeout: text.pipe(durationMs(100, fileLimits.maxWaitSeconds) as z.ZodType<number, string>).optional(),
});

type Typed = z.output<typeof schema>;
type Refuse = (path: Path, cause: string) => never;

/** Any mistake is a `UsageError` that names the file, the line and the cause, before anything has started. */
export async function readCrashTestFile(path: string): Promise<CheckedCrashTest> {
  const file = new SourceFile(await readText(path), path);
  const typed = file.read(schema);
  // One item may stand without its list.
  const pathOf = (at: Path): Path => {
    const path: PropertyKey[] = [];
    for (const key of at) if (key !== 0 || file.isListAt(path)) path.push(key);
    return path;
  };
  const jsonAt = (...at: Path): unknown => file.jsonAt(pathOf(at));
  const jobs = typed.jobs.map((one, index) => ({
    ...one,
    data: jsonAt('jobs', index, 'data'),
    options: jsonAt('jobs', index, 'options') as typeof one.options,
  }));
  const withBodies = <Item extends object>(items: readonly Item[], ...at: Path): Item[] =>
    items.map((one, index) => ('body' in one ? { ...one, body: jsonAt(...at, index, 'body') } : one));
  const outside = Object.entries(typed.outside).map(([name, one]) => [
    name,
    { ...one, answers: withBodies(one.answers, 'outside', name, 'answers') },
  ]);
  const [requests, seed] = [withBodies(typed.requests, 'requests'), withBodies(typed.seed, 'seed')];
  return check(
    { ...typed, jobs, requests, seed, outside: Object.fromEntries(outside) },
    dirname(resolve(path)),
    (at, cause) => file.refuse(pathOf(at), cause),
  );
}

export function checkCrashTest({ cwd = '.', ...test }: CrashTest): CheckedCrashTest {
  const refuse: Refuse = (_path, cause) => {
    throw new UsageError(cause);
  };
  const { data, error } = schema.safeParse(test);
  if (!error) return check(data, resolve(cwd), refuse);
  const unknownKey = error.issues.find(({ code }) => code === 'unrecognized_keys');
  return refuse([], unknownKey?.message ?? `${labelOf(error.issues[0]?.path ?? [])} ${error.issues[0]?.message}.`);
}

function check(typed: Typed, folder: string, refuse: Refuse): CheckedCrashTest {
  const { worker: workers, jobs, requests, send, setup, seed, port, timeout, ...rest } = typed;
  const names = Object.keys(workers);
  const databases = setup ?? { DATABASE_URL: [] };
  if (!existsSync(folder)) refuse([], `There is no folder ${quote(folder)}.`);
  if (names.length === 0) refuse(['worker'], 'worker must name at least one command.');
  if (names.includes('send')) refuse(['worker', 'send'], 'The name "send" is that of the producer. Choose another.');
  if (Object.keys(databases).length === 0) refuse(['setup'], 'setup must not be empty.');

  const refuseMissingFile = (step: SetupStep | TypedRequest, at: Path): void => {
    if (!('file' in step) || statSync(resolve(folder, step.file), { throwIfNoEntry: false })) return;
    const hint = /\s/.test(step.file) ? ' Write a command as {run: COMMAND}, and SQL as {sql: TEXT}.' : '';
    refuse(at, `There is no file ${quote(step.file)} in ${folder}.${hint}`);
  };
  for (const [database, steps] of Object.entries(databases))
    for (const step of steps) refuseMissingFile(step, ['setup', database]);
  for (const [index, step] of seed.entries()) refuseMissingFile(step, ['seed', index]);

  const ports = typeof port === 'number' ? Object.fromEntries(names.map((name) => [name, port])) : (port ?? {});
  for (const name of Object.keys(ports))
    if (!names.includes(name)) refuse(['port', name], noSuch('worker', name, names));
  const outside = Object.fromEntries(
    Object.entries(rest.outside).map(([name, one]) => [name, hostName.test(name) ? { host: name, ...one } : one]),
  );
  const given = ['DATABASE_URL', 'REDIS_URL', 'PORT', 'PGHOST', 'PGPORT', 'PGDATABASE', ...Object.keys(setup ?? {})];
  for (const name of Object.keys(outside)) {
    if (given.includes(name)) refuse(['outside'], `${name} is in use already. Give the outside service another name.`);
  }
  for (const name of Object.keys(rest.env)) {
    if ([...given, ...Object.keys(outside)].includes(name))
      refuse(['env', name], `The tester sets ${name} itself. Leave it out.`);
  }
  if (Array.isArray(rest.expect)) {
    rest.expect.forEach(({ database }, index) => {
      if (database === undefined || Object.hasOwn(databases, database)) return;
      refuse(['expect', index, 'database'], noSuch('database', database, Object.keys(databases)));
    });
  }

  const answersToCome = new Set([...seed, ...requests].flatMap((one) => ('name' in one && one.name) || []));
  const checkRequest = ({ worker = names[0] ?? '', body, ...one }: TypedRequest, at: Path): RequestWork => {
    if (!names.includes(worker)) refuse([...at, 'worker'], noSuch('worker', worker, names));
    const used = namesUsedIn([one, body]);
    const early = used.find((name) => answersToCome.has(name));
    if (early) refuse(at, `This request uses the answer to ${quote(early)}, which must be listed before it.`);
    if (Boolean(one.hmac) !== used.includes('hmac'))
      refuse(at, 'A signature needs both the key hmac, with its secret, and {{hmac}} in a header.');
    answersToCome.delete(one.name ?? '');
    return { ...one, kind: 'request', body, worker };
  };
  const seedSteps = seed.map((step, index) => ('path' in step ? checkRequest(step, ['seed', index]) : step));
  const work: WorkItem[] = [
    ...jobs.map((one): WorkItem => ({ ...one, kind: 'job', data: one.data ?? {}, options: one.options ?? {} })),
    ...requests.map((one, index) => checkRequest(one, ['requests', index])),
    ...send.map((command): WorkItem => ({ kind: 'send', command })),
  ];
  if (work.length === 0) work.push({ kind: 'own' });
  // A request that needs an earlier answer cannot come before it.
  const isChained = namesUsedIn(requests).some((used) => requests.some(({ name }) => name === used));
  if (isChained && rest.order && rest.order !== 'as-listed')
    refuse(['order'], 'One request uses the answer to another, so the order can only be as-listed.');
  const order = isChained ? 'as-listed' : rest.order;
  return { ...rest, folder, workers, databases, seed: seedSteps, work, outside, order, ports, timeoutMs: timeout };
}

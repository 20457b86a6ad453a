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
  type SetupFunction,
  type SetupStep,
  type WorkItem,
} from './definition.ts';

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
const variable = text.refine(
  (typed) => /^[A-Za-z_]\w*$/.test(typed),
  'must be the name of a variable, such as BANK_URL',
);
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

const request = mapping({
  method: oneOf(['get', 'post', 'put', 'patch', 'delete']).default('post'),
  path: text.refine((typed) => /^\/[!-~]*$/.test(typed), 'must start with / and be percent-encoded'),
  headers: named(/^[\w!#$%&'*+.^`|~-]+$/, 'must stand under the name of a header', headerValue).default({}),
  body: z.unknown().optional(),
  worker: text.optional(),
});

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
  jobs: oneOrMore(job).default([]),
  requests: oneOrMore(request).default([]),
  send: oneOrMore(filledText).default([]),
  afterKill: filledText.optional(),
  expect: byShape<CheckedCrashTest['expect']>((typed) =>
    typeof typed === 'function' ? z.custom<ExpectFunction>() : oneOrMore(expectation),
  ).optional(),
  ignore: oneOrMore(filledText, 0).default([]),
  outside: oneOrMore(variable, 0).default([]),
  disregard: oneOrMore(filledText, 0).default([]),
  env: byVariable(text).default({}),
  faults: oneOrMore(oneOf(crashFaults), 0).default(crashFaults.filter((fault) => fault !== 'wipe-broker')),
  depth: text
    .pipe(count)
    .refine((depth) => depth >= 1 && depth <= fileLimits.maxFaultDepth, `must be from 1 to ${fileLimits.maxFaultDepth}`)
    .default(1),
  timeout: text.pipe(durationMs(100, fileLimits.maxWaitSeconds) as z.ZodType<number, string>).optional(),
});

type Typed = z.output<typeof schema>;
type Refuse = (path: Path, cause: string) => never;

/** Any mistake is a `UsageError` that names the file, the line and the cause, before anything has started. */
export async function readCrashTestFile(path: string): Promise<CheckedCrashTest> {
  const file = new SourceFile(await readText(path), path);
  const typed = file.read(schema);
  // One item may stand without its list.
  const pathOf = (at: Path): Path =>
    at[1] === 0 && !Array.isArray(file.jsonAt(at.slice(0, 1))) ? at.toSpliced(1, 1) : at;
  const jsonAt = (...at: Path): unknown => file.jsonAt(pathOf(at));
  const jobs = typed.jobs.map((one, index) => ({
    ...one,
    data: jsonAt('jobs', index, 'data'),
    options: jsonAt('jobs', index, 'options') as typeof one.options,
  }));
  const requests = typed.requests.map((one, index) => ({ ...one, body: jsonAt('requests', index, 'body') }));
  return check({ ...typed, jobs, requests }, dirname(resolve(path)), (at, cause) => file.refuse(pathOf(at), cause));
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
  const { worker: workers, jobs, requests, send, setup, timeout, ...rest } = typed;
  const names = Object.keys(workers);
  const databases = setup ?? { DATABASE_URL: [] };
  if (!existsSync(folder)) refuse([], `There is no folder ${quote(folder)}.`);
  if (names.length === 0) refuse(['worker'], 'worker must name at least one command.');
  if (names.includes('send')) refuse(['worker', 'send'], 'The name "send" is that of the producer. Choose another.');
  if (Object.keys(databases).length === 0) refuse(['setup'], 'setup must not be empty.');
  if (jobs.length + requests.length + send.length === 0) refuse([], 'There is no work. Give jobs, requests or send.');

  for (const [database, steps] of Object.entries(databases)) {
    for (const step of steps) {
      if (!('file' in step) || statSync(resolve(folder, step.file), { throwIfNoEntry: false })) continue;
      const hint = /\s/.test(step.file) ? ' Write a command as {run: COMMAND}, and SQL as {sql: TEXT}.' : '';
      refuse(['setup', database], `There is no file ${quote(step.file)} in ${folder}.${hint}`);
    }
  }
  const given = ['DATABASE_URL', 'REDIS_URL', 'PORT', 'PGHOST', 'PGPORT', 'PGDATABASE', ...Object.keys(setup ?? {})];
  for (const name of rest.outside) {
    if (given.includes(name)) refuse(['outside'], `${name} is in use already. Give the outside service another name.`);
  }
  for (const name of Object.keys(rest.env)) {
    if ([...given, ...rest.outside].includes(name))
      refuse(['env', name], `The tester sets ${name} itself. Leave it out.`);
  }
  if (Array.isArray(rest.expect)) {
    rest.expect.forEach(({ database }, index) => {
      if (database === undefined || Object.hasOwn(databases, database)) return;
      refuse(['expect', index, 'database'], noSuch('database', database, Object.keys(databases)));
    });
  }

  const work: WorkItem[] = [
    ...jobs.map((one): WorkItem => ({ ...one, kind: 'job', data: one.data ?? {}, options: one.options ?? {} })),
    ...requests.map(({ worker = names[0] ?? '', method, body, ...one }, index): WorkItem => {
      if (!names.includes(worker)) refuse(['requests', index, 'worker'], noSuch('worker', worker, names));
      return { ...one, kind: 'request', method: method.toUpperCase(), body, worker };
    }),
    ...send.map((command): WorkItem => ({ kind: 'send', command })),
  ];
  return { ...rest, folder, workers, databases, work, timeoutMs: timeout };
}

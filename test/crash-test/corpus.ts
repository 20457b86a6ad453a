import { readdirSync } from 'node:fs';
import { join } from 'node:path';

// Workers that are right and workers that are wrong, all judged with no `expect`.

const payments = [
  { id: 'p1', number: 1, cents: 6000 },
  { id: 'p2', number: 2, cents: 250 },
];
const jobs = (count) => ({
  jobs: payments.slice(0, count).map((data) => ({ queue: 'payments', name: 'debit', data, options: { attempts: 5 } })),
});
const [oneJob, twoJobs] = [jobs(1), jobs(2)];
const request = { requests: [{ path: '/payments', body: payments[0] }] };
const outside = { ...oneJob, outside: ['PROVIDER_URL'] };
const send = { send: 'node send.js' };

const testOf = (kind, name, work) => ({
  cwd: join(import.meta.dirname, 'workers'),
  worker: `node ${kind}/${name}.js`,
  setup: 'schema.sql',
  ...work,
});

export const rightWorkers = Object.entries({
  'one-transaction': oneJob,
  'one-statement': twoJobs,
  'stored-function': oneJob,
  'unique-violation': twoJobs,
  'running-balance': { ...twoJobs, order: 'any-end' },
  counted: twoJobs,
  serializable: oneJob,
  'follow-up-with-id': oneJob,
  outbox: oneJob,
  'slow-sweeper': oneJob,
  'outside-with-key': outside,
  'redis-lock-and-cache': oneJob,
  'http-lease': request,
  'http-conflict': request,
  'table-queue': send,
}).map(([name, work]) => ({ name, verdict: 'passed', test: testOf('right', name, work) }));

/** Each with a kind of fault that shows its mistake. */
export const wrongWorkers = Object.entries({
  'no-mark': ['kill', oneJob],
  'mark-after': ['kill', oneJob],
  'mark-before': ['kill', oneJob],
  'mark-before-function': ['kill', oneJob],
  'mark-on-the-pool': ['kill', oneJob],
  'made-up-names': ['kill', oneJob],
  'mark-in-memory': ['kill', oneJob],
  'mark-in-redis': ['kill', oneJob],
  'fresh-key': ['kill', oneJob],
  'last-id-only': ['duplicate', twoJobs],
  'high-water-mark': ['reorder', twoJobs],
  'missing-await': ['kill', oneJob],
  'write-behind': ['kill', oneJob],
  'swallowed-error': ['cut', oneJob],
  'gives-up': ['cut', oneJob],
  'never-reconnects': ['cut', oneJob],
  'undoes-its-mark': ['lost-answer', oneJob],
  'check-then-act': ['rival', oneJob],
  'lost-update': ['rival', twoJobs],
  'stale-running-balance': ['rival', { ...twoJobs, order: 'any-end' }],
  'follow-up-skipped': ['kill', oneJob],
  'follow-up-in-transaction': ['kill', oneJob],
  'total-in-redis': ['kill', oneJob],
  'relay-marks-first': ['kill', oneJob],
  'outside-no-key': ['kill', outside],
  'outside-key-per-attempt': ['cut', outside],
  'http-answers-first': ['kill', request],
  'http-stuck-key': ['kill', request],
  'http-funds-before-key': ['kill', request],
  'table-queue-no-lock': ['rival', send],
}).map(([name, [fault, work]]) => ({ name, verdict: 'failed', fault, test: testOf('wrong', name, work) }));

export const corpusTest = (name) => [...rightWorkers, ...wrongWorkers].find((worker) => worker.name === name).test;

/** Modelled on public bug reports. Each `bug.yaml` must fail and each `fixed.yaml` must pass, but for one that lacks `order`. */
export const reportedCases = readdirSync(join(import.meta.dirname, 'cases'), { recursive: true })
  .filter((name) => /^[\w-]+.(bug|fixed)\.yaml$/.test(name))
  .sort()
  .map((name) => ({
    name: name.replace('.yaml', '').replace('\\', '/'),
    test: join(import.meta.dirname, 'cases', name),
    verdict: name.endsWith('fixed.yaml') ? 'passed' : name.startsWith('out-of-order') ? 'undecided' : 'failed',
  }));

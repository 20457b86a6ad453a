import { z } from 'zod';
import { readText } from '../../../shared/input/read-text.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { allProperties, type Property } from '../../../shared/model/guarantees.ts';
import { nodesOf } from '../../../shared/model/network.ts';
import { traceFormat } from '../../../shared/report/trace.ts';
import type { Move, Script } from '../../../shared/sim/moves.ts';

const maxWorkers = 8;

const id = z.string().min(1);
const count = z.int().nonnegative();
const cents = z.object({ cents: z.string().regex(/^\d{1,18}$/) }).transform((amount) => BigInt(amount.cents));
const account = z.object({ id, bank: id, balance: cents, overdraft: z.boolean() });

const network = z
  .object({
    banks: z.array(id),
    clearing: id,
    atms: z.array(z.object({ id, offlineLimit: cents, timeoutMs: count })),
    holding: z.object({ requested: id, confirmed: id }),
    overdraftPenalty: cents,
    accounts: z.array(account),
  })
  .refine(
    ({ banks, clearing, accounts }) =>
      [clearing, ...accounts.map(({ bank }) => bank)].every((bank) => banks.includes(bank)),
    {
      error: 'It names a bank that is not among its banks',
    },
  );

const route = z.enum(['local', 'direct', 'holding']).optional();
const call = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('submit'),
    request: z.object({ id, from: id, to: id, amount: cents, route, memo: z.string().optional() }),
  }),
  z.object({ type: z.literal('withdraw'), atm: id, request: z.object({ id, account: id, amount: cents }) }),
  z.object({
    type: z.literal('register'),
    request: z.discriminatedUnion('action', [
      z.object({ action: z.literal('open'), account }),
      z.object({ action: z.literal('close'), id }),
    ]),
  }),
]);

const address = z.object({ node: id, worker: count.max(maxWorkers) });
const kind = z.enum(['range', 'probe', 'answer', 'hello', 'welcome', 'check', 'verdict']);
const move = z.discriminatedUnion('type', [
  address.extend({ type: z.literal('request'), caller: count.max(10_000_000), call }),
  address.extend({ type: z.literal(['step', 'failed-transaction', 'unknown-commit']), serialQueue: id }),
  address.extend({ type: z.literal(['deliver', 'drop', 'duplicate']), from: id, kind, index: count }),
  address.extend({ type: z.literal('timer'), backgroundTask: id }),
  address.extend({ type: z.literal(['crash', 'start']) }),
  z.object({ type: z.literal(['cut', 'heal']), node: id }),
  z.object({ type: z.literal('restore'), nodes: z.array(id) }),
  z.object({ type: z.literal(['wipe-broker', 'backup']) }),
]);

const formerTypes = new Map([
  ['fail', 'failed-transaction'],
  ['lose-commit', 'unknown-commit'],
]);

/** Accepts trace files saved by version 0.4.0 and earlier, which name two fields and two kinds of step differently. */
const savedMove = z
  .looseObject({ type: z.string() })
  .transform(({ lane, chore, type, ...rest }): unknown => ({
    serialQueue: lane,
    backgroundTask: chore,
    ...rest,
    type: formerTypes.get(type) ?? type,
  }))
  .pipe(move);

const traceFile = z.object({
  format: z.literal(traceFormat),
  violation: z.object({ property: z.enum(allProperties) }).nullable(),
  lab: z.object({ id, solution: z.string().endsWith('.ts').optional() }).optional(),
  script: z.object({
    setup: z.object({ network, secondWorkers: z.array(id).optional(), coldStart: z.boolean().optional() }),
    moves: z.array(savedMove),
  }),
});

/** What a replay needs of a trace file. */
export interface Recording {
  readonly script: Script;
  /** The guarantee that the recorded run broke. */
  readonly property: Property | undefined;
  /** Set if a lab's grader wrote the trace. `solution` is the graded file's path, relative to the trace's folder. */
  readonly lab: z.infer<typeof traceFile>['lab'];
}

export async function readTraceFile(path: string): Promise<Recording> {
  const refuse = (why: string): UsageError =>
    new UsageError(`${path}: This is not a trace that can be replayed. ${why}.`);
  const text = await readText(path);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw refuse('It is not JSON');
  }
  const { data, error } = traceFile.safeParse(json);
  if (!data) throw refuse(`${error.issues[0]?.path.join('.') || 'The file'}: ${error.issues[0]?.message}`);

  const { setup, moves } = data.script;
  const nodes = nodesOf(setup.network);
  const namedBy = (move: Move): readonly string[] => ('node' in move ? [move.node] : 'nodes' in move ? move.nodes : []);
  const named = [...(setup.secondWorkers ?? []), ...moves.flatMap(namedBy)];
  const stranger = named.find((node) => !nodes.includes(node));
  if (stranger !== undefined) throw refuse(`Its network has no node ${stranger}`);
  return { script: data.script, property: data.violation?.property, lab: data.lab };
}

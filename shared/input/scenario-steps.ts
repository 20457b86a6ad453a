import { z } from 'zod';
import { faultBody } from '../api/faults.ts';
import { accountId, key, memo, nodeId, text } from '../api/fields.ts';
import { transferStatus } from '../api/transfers.ts';
import { withdrawalView } from '../api/withdrawals.ts';
import type { Action } from '../scenario/scenario.ts';
import { readFaultWords, readRate } from './fault-words.ts';
import { amount, count, durationMs, list, mapping, mistake, oneOf, signedAmount } from './file-fields.ts';
import { fileLimits } from './file-limits.ts';
import { accountSchema } from './network-file.ts';

/** Text that is printed as it stands, so it must hold no control characters that a terminal would obey. */
export const prose = text
  .transform((typed) => typed.replace(/\s+/g, ' ').trim())
  .refine((typed) => !/\p{Cc}/u.test(typed), 'must not hold control characters');

/** A fault, written as a YAML mapping or as the words that `queuebank fault` takes, such as `kill A`. */
const fault = z.preprocess((typed, context) => {
  const reading = typeof typed === 'string' ? readFaultWords(typed.trim().split(/\s+/, 4)) : { fields: typed };
  if ('problem' in reading) return mistake(context, reading.problem);
  const { rate } = (reading.fields ?? {}) as { rate?: unknown };
  return typeof rate === 'string' ? { ...(reading.fields as object), rate: readRate(rate) ?? rate } : reading.fields;
}, faultBody);

const transfer = mapping({
  id: key,
  from: accountId,
  to: accountId,
  amount,
  route: oneOf(['direct', 'holding', 'local']).optional(),
  memo: memo.optional(),
});

const withdrawal = mapping({ id: key, atm: nodeId, account: accountId, amount });

function byName<Value>(value: z.ZodType<Value>): z.ZodOptional<z.ZodType<Record<string, Value>>> {
  return z.record(z.string(), value, 'must be a mapping').optional();
}

const expectation = mapping({
  balances: byName(signedAmount),
  nq: byName(count),
  minSkipped: byName(count),
  status: byName(oneOf([...transferStatus.options, ...withdrawalView.shape.status.options])),
  restarts: byName(count),
}).refine((parts) => Object.values(parts).some((part) => Object.keys(part ?? {}).length > 0), 'must check something');

function action<Value>(value: z.ZodType<Value>, make: (value: Value) => Action): z.ZodOptional<z.ZodType<Action>> {
  return value.transform(make).optional();
}

const actions = {
  fault: action(fault, (fault) => ({ type: 'fault', fault })),
  transfer: action(transfer, (request) => ({ type: 'transfer', request })),
  withdraw: action(withdrawal, ({ atm, ...request }) => ({ type: 'withdraw', atm, request })),
  open: action(accountSchema, (account) => ({ type: 'open', account })),
  close: action(accountId, (account) => ({ type: 'close', account })),
  wait: action(durationMs(0, fileLimits.maxWaitSeconds), (ms) => ({ type: 'wait', seconds: ms / 1000 })),
  settle: action(z.literal('true', 'takes no value'), () => ({ type: 'settle' })),
  expect: action(expectation, (expectation) => ({ type: 'expect', expectation })),
  until: action(expectation, (expectation) => ({ type: 'until', expectation })),
};

/** `- settle` and `- settle:` are short for `- settle: true`. */
function spellOut(typed: unknown): unknown {
  if (typeof typed === 'string') return { [typed]: typed === 'settle' ? 'true' : undefined };
  if (typeof typed !== 'object' || typed === null || !('settle' in typed)) return typed;
  return { ...typed, settle: typed.settle ?? 'true' };
}

const step = z.preprocess(
  spellOut,
  mapping({ ...actions, say: prose.optional() }).transform(({ say, ...given }, context) => {
    const [type, second] = Object.keys(given) as (keyof typeof actions)[];
    if (second) return mistake(context, `has both ${type} and ${second}: start each step with its own dash`);
    if (!type) return mistake(context, `needs one of ${Object.keys(actions).join(', ')}`);
    const chosen = given[type];
    return chosen ? { ...chosen, say } : mistake(context, `has nothing under ${type}`);
  }),
);

export const steps = list(step, 1, fileLimits.maxSteps);

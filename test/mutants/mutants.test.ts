import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import type { Property } from '../../shared/model/guarantees.ts';
import { programOf } from '../../shared/safeguards/program-of.ts';
import { transfer } from '../../shared/sim/calls.ts';
import { explain } from '../../shared/sim/explain.ts';
import { type ExplorationOptions, explore } from '../../shared/sim/explorer/explore.ts';
import { presets } from '../../shared/sim/explorer/presets.ts';
import { replay } from '../../shared/sim/replay.ts';
import { simulate } from '../../shared/sim/simulate.ts';

const { direct, local, order, holding, returned, atm, overdraft } = presets;

const searches = {
  crash: { ...direct, bounds: { crashes: 1 } },
  misdelivery: { ...direct, bounds: { misdeliveries: 1 } },
  timer: { ...direct, bounds: { earlyTimers: 1 } },
  overtaking: { ...order, secondWorkers: [], bounds: { misdeliveries: 1 } },
  twoWorkers: { ...order, calls: order.calls.slice(0, 1), bounds: { misdeliveries: 1, preemptions: 1 } },
  doubleClick: { ...direct, calls: [...direct.calls, ...direct.calls], bounds: {} },
  reusedKey: { ...local, calls: [local.calls[0], transfer('t1', 'alice', 'bob', 1_00n)], bounds: {} },
  holding: { ...holding, bounds: {} },
  holdingCrash: { ...holding, calls: holding.calls.slice(0, 1), bounds: { crashes: 1 } },
  bounce: { ...returned, bounds: {} },
  atmCrash: { ...atm, bounds: { crashes: 1 } },
  atmTimer: { ...atm, bounds: { earlyTimers: 1 } },
  offline: { ...overdraft, bounds: { earlyTimers: 1 } },
} satisfies Record<string, ExplorationOptions>;

/** For each file in handlers/: the search that finds it, the property that it breaks, and what the explorer says. */
const mutants: Record<string, [keyof typeof searches, Property, RegExp]> = {
  'nq-in-a-second-transaction': ['crash', 'exactly-once', /^Bank A applied message 1 twice; A1 is 10.00 short\.$/],
  'nq-before-the-effects': ['crash', 'exactly-once', /never taken from A1|never paid to A2/],
  'nq-in-memory': ['crash', 'exactly-once', /applied message 1 twice/],
  'nq-read-outside-the-transaction': ['twoWorkers', 'exactly-once', /Bank A applied message 1 twice/],
  'redelivery-applied': ['misdelivery', 'exactly-once', /applied message 1 twice/],
  'gap-accepted': ['overtaking', 'order', /Bank A applied message 2 of Q1 before message 1/],
  'answer-before-commit': ['crash', 'answers', /told its caller that t1 was accepted, but has not committed it/],
  'legs-enqueued-apart': ['crash', 'exactly-once', /taken from A1 but never paid to A2; A2 is 10.00 short/],
  'send-with-no-outbox-row': ['crash', 'exactly-once', /no money ever moved; A2 is 10.00 short|posted twice/],
  'key-stored-apart': ['crash', 'exactly-once', /Bank C enqueued the (debit|credit) of t1 twice/],
  'conflict-ignored': ['doubleClick', 'exactly-once', /Bank C enqueued the (debit|credit) of t1 twice/],
  'key-not-compared': ['reusedKey', 'answers', /under the key t1, which names another transfer/],
  'sent-taken-for-delivered': ['misdelivery', 'progress', /never processes message 1/],
  'no-timer-after-sending': ['misdelivery', 'progress', /never processes message 1/],
  'status-from-a-hint': ['bounce', 'status', /t1 reads settled, but A2 has not been credited/],
  'credit-before-confirmation': ['holding', 'funds', /A2 was paid 60.00 for t. before Bank A had taken it/],
  'funds-not-checked': ['holding', 'funds', /A1 has no overdraft, but would hold -20.00/],
  'everything-refused': ['holding', 'refusals', /refused t1 as insufficient-funds, although A1 held the 60.00/],
  'no-sweep-at-start': ['holdingCrash', 'progress', /the money in A4 is never released/],
  'refund-on-time-out': ['timer', 'exactly-once', /both paid to A2 and refunded; A1 has 10.00 too much/],
  'penalty-twice': ['offline', 'penalty', /charged 50.00 in penalties for w., where 25.00 was due/],
  'offline-limit-per-withdrawal': ['offline', 'offline-limit', /paid 300.00 from A1 offline .* 100.00 over/],
  'late-approval-pays': ['atmTimer', 'withdrawals', /ATM1 paid out the 50.00 of w1 twice/],
  'restart-without-cancelling': ['atmCrash', 'withdrawals', /paid nothing for w1, but Bank A took 50.00/],
};

const seeds = Array.from({ length: 1_000 }, (_, index) => index + 1);

test('every mutant is listed', () => {
  const files = readdirSync(new URL('handlers', import.meta.url)).map((file) => file.replace(/\.ts$/, ''));
  expect(Object.keys(mutants).sort()).toEqual(files.sort());
});

test.each(Object.entries(searches))('the real handlers pass the search "%s"', (_name, search) => {
  expect(explore(programOf(), search)).toMatchObject({ ok: true, complete: true });
});

describe.each(Object.entries(mutants))('%s', (name, [search, property, message]) => {
  const load = async () => programOf((await import(`./handlers/${name}.ts`)).default);

  test('is caught by the explorer, and told in a few steps', async () => {
    const program = await load();
    const [failure] = explore(program, { ...searches[search], properties: [property], moduleState: true }).failures;
    const trace = failure && explain(program, failure);
    expect(trace?.violation?.message).toMatch(message);
    expect(trace?.steps.length).toBeLessThanOrEqual(40);
  });

  test('is caught by the simulator, in a run that replays and that the real handlers pass', async () => {
    const program = await load();
    const options = { transfers: 6, properties: [property] };
    const seed = seeds.find((seed) => !simulate(program, { ...options, seed }).ok) ?? expect.fail('No seed fails');
    const [failure] = simulate(program, { ...options, seed }).failures;
    expect(failure && replay(program, failure.script).violations.get(property)?.message).toBe(
      failure?.violation.message,
    );
    expect(simulate(programOf(), { transfers: 6, seed }).failures).toEqual([]);
  });
});

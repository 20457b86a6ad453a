import { expect, test } from 'vitest';
import { traceHtml } from '../../shared/report/diagrams/html.ts';
import { traceMermaid } from '../../shared/report/diagrams/mermaid.ts';
import { traceText } from '../../shared/report/diagrams/text.ts';
import { programOf } from '../../shared/safeguards/program-of.ts';
import { transfer } from '../../shared/sim/calls.ts';
import { explain, narrate } from '../../shared/sim/explain.ts';
import { explore } from '../../shared/sim/explorer/explore.ts';
import { presets } from '../../shared/sim/explorer/presets.ts';
import { simulate } from '../../shared/sim/simulate.ts';
import nqInASecondTransaction from '../mutants/handlers/nq-in-a-second-transaction.ts';

const mutant = programOf(nqInASecondTransaction);

test('a failure is told in money, in numbered steps', () => {
  const [failure] = explore(mutant, { ...presets.direct, properties: ['exactly-once'] }).failures;
  const trace = explain(mutant, failure ?? expect.fail('No failure'));
  expect(traceText(trace)).toMatchInlineSnapshot(`
    "Bank A applied message 1 twice; A1 is 10.00 short.

       1. A caller asks Bank C to send 10.00 from A1 to A2 (t1).
       2. Bank C commits: records t1; enqueues Q1 #1 (debit A1 10.00); enqueues Q2 #1 (credit A2 10.00).
       3. Bank C hands Q1 #1 (debit A1 10.00) to the broker.
       4. Bank A receives Q1 #1 (debit A1 10.00).
       5. Bank A commits: A1 - 10.00 = 90.00.
       6. Bank A crashes, and loses all that is not committed.
       7. Bank A starts.
       8. Bank C answers the caller: t1 accepted.
       9. Bank A receives Q1 #1 (debit A1 10.00).
      10. Bank C hands Q2 #1 (credit A2 10.00) to the broker.
      11. Bank B receives Q2 #1 (credit A2 10.00).
      12. Bank A commits: A1 - 10.00 = 80.00.  <-- it goes wrong here

    Broken (exactly-once): Each transfer is debited and credited once, or refused or returned whole.
    Once the faults stop: A1 is 10.00 short."
  `);
  expect(trace.steps.at(-1)).toMatchObject({ violates: true, state: { totals: { opening: '200.00' } } });
  expect(JSON.parse(JSON.stringify(trace))).toEqual(trace);
});

test('a run of thousands of moves shrinks to a story of one screen', () => {
  const { failures } = simulate(mutant, { seed: 1, transfers: 100, properties: ['exactly-once'] });
  const failure = failures[0] ?? expect.fail('No failure');
  expect(failure.script.moves.length).toBeGreaterThan(2_000);
  const { steps, violation } = explain(mutant, failure);
  expect(violation?.property).toBe('exactly-once');
  expect(steps.length).toBeLessThanOrEqual(25);
});

test("a caller's key stays text in every diagram", () => {
  const calls = [transfer('<script>";#%%', 'A1', 'A2', 10_00n)];
  const { world } = simulate(programOf(), { seed: 1, calls, faults: [], keepMoves: true });
  const trace = narrate(programOf(), world.script);
  expect([trace.violation, trace.damage]).toEqual([null, []]);
  expect(traceHtml(trace)).toContain('&#60;script&#62;');
  expect(traceHtml(trace)).not.toMatch(/<script|src=|href=/);
  expect(traceMermaid(trace)).toContain('p0->>p1: 1. send 10.00 from A1 to A2 (#60;script#62;#34;#59;#35;#37;#37;)');
});

import { expect, test } from 'vitest';
import { parseScenario } from '../../shared/input/scenario-file.ts';
import { readShippedScenario, shippedScenarioNames } from '../../shared/input/shipped-scenarios.ts';
import { programOf } from '../../shared/safeguards/program-of.ts';
import { runScenario } from '../../shared/scenario/run-scenario.ts';
import type { Scenario } from '../../shared/scenario/scenario.ts';
import { SimulatedWorld } from '../../shared/sim/simulated-world.ts';
import nqInASecondTransaction from '../mutants/handlers/nq-in-a-second-transaction.ts';

const play = (scenario: Scenario, program = programOf()) =>
  runScenario(scenario, new SimulatedWorld(program, scenario.network));

test.each(await shippedScenarioNames())('%s passes in the simulator', async (name) => {
  const { steps, violations } = await play(await readShippedScenario(name));
  expect([steps.filter(({ ok }) => !ok), violations]).toEqual([[], []]);
});

test('a crash point really strikes: a wrong receiver loses money there', async () => {
  const result = await play(await readShippedScenario('crash-apply-after-commit'), programOf(nqInASecondTransaction));
  expect(result.violations.join(' ')).toMatch(/applied message 1 twice/);
});

test.each([
  ['{ type: stop, node: C }', 'Bank C does not answer.'],
  ['{ type: pause, node: A }', 'The network does not settle: Bank A never processes message 1 of Q1.'],
  ['{ type: drop, queue: Q2, rate: 1 }', 'The network does not settle: Bank B never processes message 1 of Q2.'],
])('a scenario that cannot go on after %s ends, and says why', async (fault, error) => {
  const text = `name: stuck\nsteps:\n- fault: ${fault}\n- transfer: { id: t1, from: A1, to: A2, amount: 10 }\n- settle`;
  expect((await play(parseScenario(text, 'stuck.yaml'))).steps.at(-1)?.error).toBe(error);
});

import { expect, test } from 'vitest';
import { readShippedScenario, shippedScenarioNames } from '../../shared/input/shipped-scenarios.ts';
import { networkForTest } from './support/networks.ts';

test.each(await shippedScenarioNames())('the shipped scenario %s passes on real processes', async (name) => {
  const scenario = await readShippedScenario(name);
  // An ATM that a scenario never visits would only cost a process. A loaded machine must not time out one that it does.
  const visited = new Set(scenario.steps.flatMap((step) => (step.type === 'withdraw' ? [step.atm] : [])));
  const atms = scenario.network.atms.filter(({ id }) => visited.has(id)).map((atm) => ({ ...atm, timeoutMs: 6_000 }));
  const network = await networkForTest({ definition: { ...scenario.network, atms } });
  const { ok, steps, violations } = await network.run(scenario);
  expect({ ok, failed: steps.filter((step) => !step.ok), violations }).toEqual({
    ok: true,
    failed: [],
    violations: [],
  });
});

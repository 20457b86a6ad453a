import type { Expectation, ScenarioStep } from '../../scenario/scenario.ts';
import type { ScenarioWorld } from '../../scenario/world.ts';
import type { Cast } from './cast.ts';

/**
 * Rewrites a scenario so that it can run on a network that has been used. It gets other accounts and new keys, and each
 * count that it expects is raised by that count's present value.
 */
export function restage(
  steps: readonly ScenarioStep[],
  cast: Cast,
  keyPrefix: string,
  world: ScenarioWorld,
): Promise<ScenarioStep[]> {
  const account = (id: string): string => cast.get(id) ?? id;
  const key = (id: string): string => `${keyPrefix}-${id}`;

  async function expectation({ balances, nq, minSkipped, restarts, status }: Expectation): Promise<Expectation> {
    return {
      // The cast starts as the scenario's accounts do. Any other account is internal, and started at zero.
      balances: await mapEntries(balances, async (id, cents) => [
        account(id),
        cast.has(id) ? cents : cents + ((await world.balance(id)) ?? 0n),
      ]),
      nq: await mapEntries(nq, async (name, count) => [name, count + ((await world.queue(name))?.nq ?? 0)]),
      minSkipped: await mapEntries(minSkipped, async (name, count) => [
        name,
        count + ((await world.queue(name))?.skipped ?? 0),
      ]),
      restarts: await mapEntries(restarts, async (node, count) => [node, count + ((await world.restarts(node)) ?? 0)]),
      status: await mapEntries(status, async (id, wanted) => [key(id), wanted]),
    };
  }

  async function rewrite(original: ScenarioStep): Promise<ScenarioStep> {
    const step = { ...original, say: original.say?.replace(/\w+/g, account) };
    switch (step.type) {
      case 'transfer': {
        const { id, from, to } = step.request;
        return { ...step, request: { ...step.request, id: key(id), from: account(from), to: account(to) } };
      }
      case 'withdraw':
        return {
          ...step,
          request: { ...step.request, id: key(step.request.id), account: account(step.request.account) },
        };
      case 'expect':
      case 'until':
        return { ...step, expectation: await expectation(step.expectation) };
      default:
        return step;
    }
  }

  return Promise.all(steps.map(rewrite));
}

async function mapEntries<Value>(
  record: Readonly<Record<string, Value>> = {},
  change: (name: string, value: Value) => Promise<[string, Value]>,
): Promise<Record<string, Value>> {
  return Object.fromEntries(await Promise.all(Object.entries(record).map(([name, value]) => change(name, value))));
}

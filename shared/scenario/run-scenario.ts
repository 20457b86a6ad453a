import { reachablePoints } from '../api/faults.ts';
import type { Fault } from '../model/faults.ts';
import type { Network } from '../model/network.ts';
import { type AmountComparison, compare } from './compare.ts';
import { describeAction } from './describe.ts';
import type { Scenario, ScenarioStep, Status } from './scenario.ts';
import type { ScenarioWorld } from './world.ts';

/** Says why a fault will have no effect. Without this, a test that arms the wrong node would pass with no crash in it. */
export function whyIdle(fault: Fault, network: Network): string | undefined {
  if (fault.type !== 'crash-at' || reachablePoints(network, fault.node).includes(fault.point)) return undefined;
  return `${fault.node} never reaches ${fault.point}, so it will not crash there.`;
}

const untilLimitSeconds = 30;
const untilPauseSeconds = 0.05;

/** The outcome of one step of a scenario, as plain JSON. */
export interface StepResult {
  /** The step's place in the scenario, counted from 1. */
  readonly number: number;
  readonly line?: number | undefined;
  readonly action: string;
  readonly say?: string | undefined;
  readonly ok: boolean;
  /** The answer to the step's request, if it made one. */
  readonly answer?: string;
  readonly comparisons?: readonly AmountComparison[];
  /** Why the step could not be carried out. The scenario stops at such a step. */
  readonly error?: string;
}

export interface ScenarioResult {
  readonly name: string;
  /** Every step passed, and so did the audit that follows the last. */
  readonly ok: boolean;
  readonly steps: readonly StepResult[];
  readonly violations: readonly string[];
}

/** `afterStep` is awaited before the next step. If it throws, the run ends with that error. */
export interface ScenarioObserver {
  afterStep?(result: StepResult): void | Promise<void>;
}

type StepFinding = Pick<StepResult, 'answer' | 'comparisons' | 'error'>;

export async function runScenario(
  scenario: Pick<Scenario, 'name' | 'steps'>,
  world: ScenarioWorld,
  observer: ScenarioObserver = {},
): Promise<ScenarioResult> {
  const withdrawals = new Map<string, Status>();
  const steps: StepResult[] = [];
  for (const step of scenario.steps) {
    const number = steps.length + 1;
    const finding = await perform(step, world, withdrawals).catch(
      (error: Error): StepFinding => ({ error: error.message }),
    );
    const ok = finding.error === undefined && (finding.comparisons ?? []).every((comparison) => comparison.ok);
    const result = { number, line: step.line, action: describeAction(step), say: step.say, ok, ...finding };
    steps.push(result);
    await observer.afterStep?.(result);
    if (finding.error !== undefined) break;
  }
  const violations = await world.audit();
  return { name: scenario.name, ok: violations.length === 0 && steps.every((step) => step.ok), steps, violations };
}

async function perform(
  step: ScenarioStep,
  world: ScenarioWorld,
  withdrawals: Map<string, Status>,
): Promise<StepFinding> {
  const listed = (...facts: unknown[]): StepFinding => ({ answer: facts.filter(Boolean).join(', ') });
  switch (step.type) {
    case 'transfer': {
      const { status, reason, route, replayed } = await world.transfer(step.request);
      return listed(status, reason, `${route} route`, replayed && 'replayed');
    }
    case 'withdraw': {
      const { status, reason, mode } = await world.withdraw(step.atm, step.request);
      withdrawals.set(step.request.id, status);
      return listed(status, reason, `${mode} mode`);
    }
    case 'expect':
      return { comparisons: await compare(step.expectation, world, withdrawals) };
    case 'until':
      for (let waitedSeconds = 0; ; waitedSeconds += untilPauseSeconds) {
        const comparisons = await compare(step.expectation, world, withdrawals);
        if (waitedSeconds >= untilLimitSeconds || comparisons.every(({ ok }) => ok)) return { comparisons };
        await world.wait(untilPauseSeconds);
      }
    case 'open':
      await world.open(step.account);
      break;
    case 'close':
      await world.close(step.account);
      break;
    case 'fault':
      await world.inject(step.fault);
      break;
    case 'settle':
      await world.settle();
      break;
    case 'wait':
      await world.wait(step.seconds);
      break;
  }
  return {};
}

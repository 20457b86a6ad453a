import { type Command, Option } from 'commander';
import { UsageError } from '../../../shared/model/errors.ts';
import type { ScenarioObserver, ScenarioResult } from '../../../shared/scenario/run-scenario.ts';
import type { Scenario } from '../../../shared/scenario/scenario.ts';
import { failUnless } from '../exit-status.ts';
import { handlersOption, type JsonOptions, jsonOption } from '../options.ts';
import { print, printNote, printResult } from '../output/print.ts';
import { describeResult, describeStep } from '../output/scenario-report.ts';
import { table } from '../output/table.ts';
import { colour, terminalSafe } from '../output/text.ts';
import { onThrowawayNetwork, serversOption, type ThrowawayOptions } from '../throwaway-network.ts';

interface RunOptions extends JsonOptions, ThrowawayOptions {
  readonly sim?: boolean;
  readonly list?: boolean;
}

export function registerRun(program: Command): void {
  program
    .command('run')
    .description('play a scenario on a throw-away network, or in the simulator')
    .argument('[scenario]', 'a scenario file, or the name of a shipped one')
    .option('--list', 'list the shipped scenarios')
    .addOption(new Option('--sim', 'run in the simulator, with no processes or databases').conflicts('servers'))
    .addOption(serversOption())
    .addOption(handlersOption())
    .addOption(jsonOption())
    .action(async (fileOrName: string | undefined, options: RunOptions) => {
      if (options.list) return listScenarios(options);
      if (!fileOrName)
        throw new UsageError('Name a scenario file or a shipped scenario. "queuebank run --list" shows those.');
      const { findScenario } = await import('../../test-kit/find-scenario.ts');
      const scenario = await findScenario(fileOrName);
      await warnOfIdleFaults(scenario);
      if (!options.json) print(colour.bold(terminalSafe(scenario.name)));
      const result = await play(
        scenario,
        options,
        options.json ? {} : { afterStep: (step) => print(describeStep(step)) },
      );
      printResult(options, result, describeResult);
      failUnless(result.ok);
    });
}

async function warnOfIdleFaults({ steps, network }: Scenario): Promise<void> {
  const { whyIdle } = await import('../../../shared/scenario/run-scenario.ts');
  for (const step of steps) {
    const warning = step.type === 'fault' && whyIdle(step.fault, network);
    if (warning) printNote(`warning: line ${step.line}: ${warning}`);
  }
}

async function play(scenario: Scenario, options: RunOptions, observer: ScenarioObserver): Promise<ScenarioResult> {
  if (options.sim) {
    const [{ runScenario }, { SimulatedWorld }, { loadProgram }] = await Promise.all([
      import('../../../shared/scenario/run-scenario.ts'),
      import('../../../shared/sim/simulated-world.ts'),
      import('../simulation/program.ts'),
    ]);
    return runScenario(scenario, new SimulatedWorld(await loadProgram(options.handlers), scenario.network), observer);
  }
  return onThrowawayNetwork(options, { definition: scenario.network }, (network) => network.run(scenario, observer));
}

async function listScenarios(options: JsonOptions): Promise<void> {
  const { readShippedScenario, shippedScenarioNames } = await import('../../../shared/input/shipped-scenarios.ts');
  const names = await shippedScenarioNames();
  const list = await Promise.all(names.map(async (id) => ({ id, title: (await readShippedScenario(id)).name })));
  printResult(options, list, () =>
    table(
      ['Scenario', 'Shows'],
      list.map(({ id, title }) => [id, title]),
    ),
  );
}

import { basename } from 'node:path';
import { faultProblem } from '../api/faults.ts';
import { noSuch } from '../api/suggest.ts';
import { internalAccounts } from '../model/internal-accounts.ts';
import { defaultNetwork, nodesOf, queuesOf } from '../model/network.ts';
import type { Scenario } from '../scenario/scenario.ts';
import { mapping } from './file-fields.ts';
import { checkNetwork, networkSchema } from './network-file.ts';
import { readText } from './read-text.ts';
import { prose, steps } from './scenario-steps.ts';
import { type Path, SourceFile } from './source-file.ts';

const scenarioSchema = mapping({
  name: prose.optional(),
  description: prose.optional(),
  network: networkSchema.optional(),
  steps,
});

/** Any mistake is a `UsageError` that names the file, the line and the cause, before a single step has run. */
export async function readScenarioFile(path: string): Promise<Scenario> {
  return parseScenario(await readText(path), path);
}

export function parseScenario(text: string, fileName = 'scenario'): Scenario {
  const file = new SourceFile(text, fileName);
  const typed = file.read(scenarioSchema);
  if (typed.network) checkNetwork(typed.network, file, ['network']);
  const scenario = {
    name: typed.name ?? basename(fileName),
    description: typed.description,
    network: typed.network ?? defaultNetwork,
    steps: typed.steps.map((step, index) => ({ ...step, line: file.lineOf(['steps', index]) })),
  };
  checkNames(scenario, file);
  return scenario;
}

/** Checks that each account, node, queue or id that a step names is in the network or comes from an earlier step. */
function checkNames({ network, steps }: Scenario, file: SourceFile): void {
  const known = {
    account: new Set([...network.accounts, ...internalAccounts(network)].map(({ id }) => id)),
    ATM: new Set(network.atms.map(({ id }) => id)),
    queue: new Set(queuesOf(network).map(({ name }) => name)),
    bank: new Set(network.banks),
    node: new Set(nodesOf(network)),
    'earlier transfer or withdrawal': new Set<string>(),
  };
  steps.forEach((step, index) => {
    const at: Path = ['steps', index, step.type];
    const check = (noun: keyof typeof known, name: string, ...path: Path): void => {
      if (!known[noun].has(name)) file.refuse([...at, ...path], noSuch(noun, name, [...known[noun]]));
    };
    if (step.type === 'fault') {
      const problem = faultProblem(step.fault, network);
      if (problem) file.refuse(at, problem);
    } else if (step.type === 'transfer') {
      check('account', step.request.from, 'from');
      check('account', step.request.to, 'to');
      known['earlier transfer or withdrawal'].add(step.request.id);
    } else if (step.type === 'withdraw') {
      check('ATM', step.atm, 'atm');
      check('account', step.request.account, 'account');
      known['earlier transfer or withdrawal'].add(step.request.id);
    } else if (step.type === 'close') {
      check('account', step.account);
    } else if (step.type === 'open') {
      check('bank', step.account.bank, 'bank');
      known.account.add(step.account.id);
    } else if ('expectation' in step) {
      const nouns = {
        balances: 'account',
        nq: 'queue',
        minSkipped: 'queue',
        status: 'earlier transfer or withdrawal',
        restarts: 'node',
      } as const;
      for (const part of Object.keys(nouns) as (keyof typeof nouns)[]) {
        for (const name of Object.keys(step.expectation[part] ?? {})) check(nouns[part], name, part, name);
      }
    }
  });
}

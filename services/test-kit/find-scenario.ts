import { existsSync } from 'node:fs';
import { noSuch } from '../../shared/api/suggest.ts';
import { readScenarioFile } from '../../shared/input/scenario-file.ts';
import { readShippedScenario, shippedScenarioNames } from '../../shared/input/shipped-scenarios.ts';
import { UsageError } from '../../shared/model/errors.ts';
import type { Scenario } from '../../shared/scenario/scenario.ts';

/** Reads a scenario file or, given a plain name that is not a file, the built-in scenario of that name. */
export async function findScenario(fileOrName: string): Promise<Scenario> {
  if (existsSync(fileOrName) || /[./\\]/.test(fileOrName)) return readScenarioFile(fileOrName);
  const names = await shippedScenarioNames();
  if (!names.includes(fileOrName)) throw new UsageError(noSuch('file or shipped scenario', fileOrName, names));
  return readShippedScenario(fileOrName);
}

import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { noSuch } from '../../shared/api/suggest.ts';
import { readScenarioFile } from '../../shared/input/scenario-file.ts';
import { Refusal } from '../../shared/model/refusal.ts';
import { packageRoot } from '../../shared/runtime/package-root.ts';
import type { Scenario } from '../../shared/scenario/scenario.ts';

const folder = join(packageRoot, 'scenarios');

export async function shippedScenarioNames(): Promise<string[]> {
  return (await readdir(folder)).filter((file) => file.endsWith('.yaml')).map((file) => basename(file, '.yaml'));
}

export function readShippedScenario(name: string): Promise<Scenario> {
  return readScenarioFile(join(folder, `${name}.yaml`));
}

/** A bare word that is no file here names a shipped scenario. */
export async function findScenario(fileOrName: string): Promise<Scenario> {
  if (existsSync(fileOrName) || /[./\\]/.test(fileOrName)) return readScenarioFile(fileOrName);
  const names = await shippedScenarioNames();
  if (!names.includes(fileOrName)) throw new Refusal(noSuch('file or shipped scenario', fileOrName, names));
  return readShippedScenario(fileOrName);
}

import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { packageRoot } from '../runtime/package-root.ts';
import type { Scenario } from '../scenario/scenario.ts';
import { readScenarioFile } from './scenario-file.ts';

const folder = join(packageRoot, 'scenarios');

export async function shippedScenarioNames(): Promise<string[]> {
  return (await readdir(folder)).filter((file) => file.endsWith('.yaml')).map((file) => basename(file, '.yaml'));
}

export function readShippedScenario(name: string): Promise<Scenario> {
  return readScenarioFile(join(folder, `${name}.yaml`));
}

import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

/** Where each of these packages is installed, and each that they need, by name. */
export function withDependencies(
  names: readonly string[],
  user: string,
  found = new Map<string, string>(),
): Map<string, string> {
  for (const name of names) {
    if (found.has(name)) continue;
    const searched = createRequire(join(user, 'package.json')).resolve.paths(name) ?? [];
    const installed = searched.map((modules) => join(modules, name)).find((folder) => existsSync(folder));
    if (!installed) throw new Error(`The package ${name} is not installed. Run npm install.`);
    const folder = realpathSync(installed);
    found.set(name, folder);
    const { dependencies = {} } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    withDependencies(Object.keys(dependencies), folder, found);
  }
  return found;
}

import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, relative, sep } from 'node:path';
import { type Zippable, zipSync } from 'fflate';
import { packageRoot } from '../../../shared/runtime/package-root.ts';
import { labFile } from '../lab-files.ts';
import type { LabId } from '../labs.ts';

/** What the grader imports. With these in the zip, Gradescope needs only Node, and grades as this copy does. */
const graderLibraries = [
  '@jitl/quickjs-ng-wasmfile-release-sync',
  'fastest-levenshtein',
  'fflate',
  'quickjs-emscripten-core',
  'sucrase',
  'zod',
];

const neededToRun = /\.([cm]?js|json|wasm)$|licen[cs]e[^/]*$/i;
const unixExecutable = { os: 3, attrs: 0o100755 * 2 ** 16 };

/** A Gradescope autograder for one lab. */
export function autograderZip(labId: LabId, seeds: readonly number[]): Uint8Array {
  const files: Zippable = {
    'settings.json': Buffer.from(JSON.stringify({ lab: labId, seeds })),
    'grader/package.json': readFileSync(join(packageRoot, 'package.json')),
    'grader/services/labs/sandbox/guest.js': readFileSync(labFile('sandbox/guest.js')),
  };
  for (const script of ['setup.sh', 'run_autograder']) {
    files[script] = [readFileSync(labFile(`course/gradescope/${script}`)), unixExecutable];
  }
  const addFolder = (from: string, to: string): void => {
    for (const entry of readdirSync(from, { recursive: true, withFileTypes: true })) {
      const path = join(entry.parentPath, entry.name);
      const inside = relative(from, path).split(sep);
      if (entry.isFile() && neededToRun.test(entry.name) && !inside.includes('node_modules')) {
        files[[to, ...inside].join('/')] = readFileSync(path);
      }
    }
  };
  for (const folder of ['dist/shared', 'dist/services/labs']) addFolder(join(packageRoot, folder), `grader/${folder}`);
  for (const [name, folder] of withDependencies(graderLibraries, packageRoot)) {
    addFolder(folder, `grader/node_modules/${name}`);
  }
  return zipSync(files);
}

/** Where each package is installed, by name. */
function withDependencies(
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

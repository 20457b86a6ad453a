import { readdirSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { type Zippable, zipSync } from 'fflate';
import { packageRoot } from '../../../shared/runtime/package-root.ts';
import { withDependencies } from '../installed-packages.ts';
import { labFile } from '../lab-files.ts';
import type { Lab } from '../labs.ts';
import { isProgramLab } from '../sql/find-lab.ts';
import { languagesOf, type ProgramLab } from '../sql/program-lab.ts';

/** What the grader imports. With these in the zip, Gradescope fetches nothing from npm, and grades as this copy does. */
const graderLibraries = [
  '@jitl/quickjs-ng-wasmfile-release-sync',
  'fastest-levenshtein',
  'fflate',
  'p-limit',
  'quickjs-emscripten-core',
  'sucrase',
  'zod',
];
const crashTestLibraries = ['@ioredis/commands', 'bullmq', 'dns-packet', 'ioredis', 'js-yaml', 'pg'];

const neededToRun = /\.([cm]?js|json|wasm)$|licen[cs]e[^/]*$/i;
const unixExecutable = { os: 3, attrs: 0o100755 * 2 ** 16 };

/** A Gradescope autograder for one lab. */
export function autograderZip(lab: Lab | ProgramLab, seeds: readonly number[]): Uint8Array {
  const programLab = isProgramLab(lab) ? lab : undefined;
  const files: Zippable = {
    'settings.json': Buffer.from(JSON.stringify({ lab: programLab?.isOwn ? undefined : lab.id, seeds })),
    'grader/package.json': readFileSync(join(packageRoot, 'package.json')),
    'grader/services/labs/simulated/engine/guest.js': readFileSync(labFile('simulated/engine/guest.js')),
  };
  for (const script of ['setup.sh', 'run_autograder']) {
    files[script] = [readFileSync(labFile(`class/gradescope/${script}`)), unixExecutable];
  }
  const addFolder = (from: string, to: string, wanted = neededToRun): void => {
    for (const entry of readdirSync(from, { recursive: true, withFileTypes: true })) {
      const path = join(entry.parentPath, entry.name);
      const inside = relative(from, path).split(sep);
      if (
        entry.isFile() &&
        wanted.test(entry.name) &&
        !inside.some((name) => ['node_modules', '.git'].includes(name))
      ) {
        files[[to, ...inside].join('/')] = [readFileSync(path), unixExecutable];
      }
    }
  };
  for (const folder of ['dist/shared', 'dist/services']) addFolder(join(packageRoot, folder), `grader/${folder}`);
  for (const [name, folder] of withDependencies(
    [...graderLibraries, ...(programLab ? crashTestLibraries : [])],
    packageRoot,
  )) {
    addFolder(folder, `grader/node_modules/${name}`);
  }
  if (programLab) {
    const hasJobs = Object.values(programLab.tests(seeds)).some(({ work }) =>
      work.some(({ kind }) => kind !== 'request'),
    );
    files['needs.txt'] = Buffer.from(
      `${['postgresql', ...(hasJobs ? ['redis'] : []), ...languagesOf(programLab)].join('\n')}\n`,
    );
    if (programLab.isOwn) addFolder(programLab.folder, 'lab', /(?<!\.zip)$/);
    else addFolder(labFile('sql'), 'grader/services/labs/sql', /(?<!\.md)$/);
  } else {
    addFolder(
      labFile(`simulated/course/${lab.id}`),
      `grader/services/labs/simulated/course/${lab.id}`,
      /^solution\.ts$/,
    );
  }
  return zipSync(files);
}

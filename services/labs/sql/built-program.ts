import { chown, cp, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { transform } from 'sucrase';
import { startReaper } from '../../../shared/host/processes/reaper.ts';
import { isRoot } from '../../../shared/host/sandbox/linux.ts';
import type { Sandboxes } from '../../../shared/host/sandbox/sandbox.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { packageRoot } from '../../../shared/runtime/package-root.ts';
import { withMainDatabase } from '../../crash-test/adapters/stores.ts';
import type { CheckedCrashTest } from '../../crash-test/definition/definition.ts';
import { CommandError, CommandRunner, type Launch, type Wrap } from '../../crash-test/engine/fixture/commands.ts';
import { withDependencies } from '../installed-packages.ts';
import { type Isolation, isolateProgram, unprivilegedUserId } from './isolation.ts';
import { type StudentProgram, schemaFile } from './program-files.ts';
import type { Toolchain } from './toolchains.ts';

const buildWithinMs = 180_000;

export const runsProgram = (command: string): boolean => /(?<![\w./])\.\/start\b/.test(command);

export interface BuiltProgramOptions {
  /** It need not exist yet. */
  readonly folder: string;
  readonly program: StudentProgram;
  readonly toolchain: Toolchain;
  readonly isolation: Isolation;
}

/** A copy of a student's program, built, with a `./start` that runs it. */
export class BuiltProgram {
  readonly sandboxes: Sandboxes;
  readonly #options: BuiltProgramOptions;

  constructor(options: BuiltProgramOptions, sandboxes: Sandboxes) {
    this.sandboxes = sandboxes;
    this.#options = options;
  }

  get files(): StudentProgram['files'] {
    return this.#options.program.files;
  }

  /** Throws a `UsageError` with the compiler's words. */
  async build(signal: AbortSignal): Promise<void> {
    const { folder, program, toolchain, isolation } = this.#options;
    const files = new Map<string, Uint8Array | string>(program.files);
    files.set('start', `#!/bin/sh\nexec ${toolchain.run} "$@"\n`);
    if (program.language === 'typescript') {
      files.set('package.json', '{ "type": "module" }');
      for (const [path, bytes] of program.files) {
        if (/(?<!\.d)\.ts$/.test(path)) files.set(path.replace(/ts$/, 'js'), withoutTypes(path, bytes));
      }
    }
    for (const [path, content] of files) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), content, { mode: 0o755 });
    }
    for (const [name, from] of program.language === 'typescript' ? withDependencies(['pg'], packageRoot) : []) {
      await cp(from, join(folder, 'node_modules', name), { recursive: true });
    }
    if (!toolchain.build) return;
    if (isRoot && isolation !== 'none') await chown(folder, unprivilegedUserId, unprivilegedUserId);
    const commands = new CommandRunner(folder, await startReaper(), this.sandboxes, (launch) =>
      this.#confine(launch, true),
    );
    const inTime = AbortSignal.any([signal, AbortSignal.timeout(buildWithinMs)]);
    await commands.run(
      'build',
      toolchain.build,
      async () => ({ HOME: '/tmp', ...process.env }) as Record<string, string>,
      inTime,
    );
  }

  /** The student's tables are made after the lab's, in each database, by the program's own unprivileged role. */
  withSchema<Test extends CheckedCrashTest>(test: Test): Test {
    const sql = new TextDecoder().decode(this.files.get(schemaFile));
    const call = (database: { sql(text: string): Promise<unknown> }): Promise<unknown> =>
      database.sql(sql).catch(({ message, position }) => {
        const line = position ? `:${sql.slice(0, Number(position)).split('\n').length}` : '';
        throw new CommandError(`${schemaFile}${line}: ${message}.`, []);
      });
    const databases = Object.entries(test.databases).map(([name, steps]) => [name, [...steps, { call }]]);
    return { ...test, databases: Object.fromEntries(databases) };
  }

  /** A command that runs `./start` is the student's. Any other is the lab's own, and is left as it is. */
  wrapFor(test: CheckedCrashTest): Wrap {
    return (launch) =>
      launch.args.some(runsProgram) ? this.#confine({ ...launch, env: withOwnDatabase(test, launch) }, false) : launch;
  }

  #confine(launch: Launch, writable: boolean): Launch {
    const { folder, toolchain, isolation } = this.#options;
    const confinement = { folder, writable, reads: toolchain.reads };
    const [file, ...args] = isolateProgram(isolation, confinement, [launch.file, ...launch.args]);
    return {
      ...launch,
      file,
      args,
      cwd: folder,
      env: { ...launch.env, ...(isolation !== 'none' && { TMPDIR: '/tmp' }) },
    };
  }
}

/** A worker `A` or `A2` for which there is a database `A_DB` gets that as its `DATABASE_URL`, and is told of no other. */
function withOwnDatabase(test: CheckedCrashTest, { name, env }: Launch): Launch['env'] {
  const own = [`${name}_DB`, `${name.replace(/\d+$/, '')}_DB`].find((one) => one in test.databases);
  if (!own) return env;
  return Object.fromEntries(
    Object.entries(withMainDatabase(env, own)).filter(([variable]) => !(variable in test.databases)),
  );
}

/** A relative path that ends in `.ts`, or leaves that out. */
const importOfSource = /\b((?:from|import)\s*\(?['"]\.\.?\/[^'"]*?)(?:\.ts)?(?<!\.[cm]?js|\.json)(['"])/g;

/** Every line keeps its number. */
function withoutTypes(path: string, bytes: Uint8Array): string {
  try {
    const { code } = transform(new TextDecoder().decode(bytes), {
      transforms: ['typescript'],
      disableESTransforms: true,
    });
    return code.replace(importOfSource, '$1.js$2');
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number } };
    throw new UsageError(`${path}:${loc?.line ?? 1}: Syntax error: ${message.replace(/ \(\d+:\d+\)$/, '')}`);
  }
}

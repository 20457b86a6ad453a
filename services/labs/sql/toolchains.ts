import { execFile } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import type { Language } from '../labs.ts';
import { MachineTrouble } from '../results.ts';
import type { OwnCommands } from './program-lab.ts';

/** How this machine builds and starts a program: commands for the shell, in the program's folder. */
export interface Toolchain extends OwnCommands {
  /** What those commands read, besides the system's own files. */
  readonly reads: readonly string[];
}

const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

export async function findToolchain(language: Language | OwnCommands): Promise<Toolchain> {
  if (typeof language !== 'string') return { ...language, reads: [] };
  return { typescript: findNode, python: findPython, java: findJava }[language]();
}

/**
 * Runs a program of the toolchain and gives its output. It never runs in a student's folder, from which it could load
 * the student's modules.
 */
const ask = (file: string, ...args: string[]): Promise<{ stdout: string; stderr: string } | undefined> =>
  promisify(execFile)(file, args, { cwd: '/' }).catch(() => undefined);

function findNode(): Toolchain {
  return { run: `${quoted(process.execPath)} main.js`, reads: [process.execPath] };
}

const describePython = `
import importlib.util, json, os, sys
driver = importlib.util.find_spec("psycopg").origin
print(json.dumps([sys.executable, os.path.dirname(os.path.dirname(driver)), sys.prefix, sys.base_prefix]))`;

async function findPython(): Promise<Toolchain> {
  // The first on the PATH may be one, such as pyenv's, that does not see the system's packages.
  for (const python of ['python3', '/usr/bin/python3']) {
    const said = await ask(python, '-c', describePython);
    if (!said) continue;
    const [executable, packages, ...prefixes] = JSON.parse(said.stdout) as [string, string, string, string];
    return { run: `env PYTHONPATH=${quoted(packages)} ${quoted(executable)} main.py`, reads: [packages, ...prefixes] };
  }
  throw new MachineTrouble(
    'Python 3 with psycopg 3 is not installed. Run "apt install python3-psycopg", or "pip install \'psycopg[binary]\'" in an active virtual environment.',
  );
}

/** A process lives for a second or two, so a quick start is worth more than quick code. */
const quickStart = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-XX:-UsePerfData', '-Xmx256m'];

async function findJava(): Promise<Toolchain> {
  const said = (await ask('java', '-XshowSettings:properties', '-version'))?.stderr ?? '';
  const home = /java\.home = (.+)/.exec(said)?.[1] ?? '';
  if (!(Number(/java\.specification\.version = (\d+)/.exec(said)?.[1]) >= 17 && existsSync(join(home, 'bin/javac'))))
    throw new MachineTrouble(
      'A JDK of version 17 or later is not installed. Run "apt install default-jdk-headless" or "brew install openjdk".',
    );
  const driver = [...(process.env.CLASSPATH ?? '').split(delimiter), '/usr/share/java/postgresql.jar'].find(
    (path) => /postgresql[^/]*\.jar$/.test(path) && existsSync(path),
  );
  if (!driver)
    throw new MachineTrouble(
      'The JDBC driver is not installed. Run "apt install libpostgresql-jdbc-java", or download it from jdbc.postgresql.org and put its path in CLASSPATH.',
    );
  const jar = realpathSync(driver);
  const tool = (name: string): string => quoted(join(home, 'bin', name));
  const sources = `find . -name '*.java' -exec ${tool('javac')} ${quickStart.map((flag) => `-J${flag}`).join(' ')}`;
  return {
    build: `${sources} -encoding UTF-8 -proc:none -XDstringConcat=inline -cp ${quoted(jar)} -d .classes {} +`,
    run: `${tool('java')} ${quickStart.join(' ')} -cp .classes:${quoted(jar)} Main`,
    reads: [home, jar],
  };
}

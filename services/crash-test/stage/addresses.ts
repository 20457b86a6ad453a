import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { parseEnv } from 'node:util';
import type { CheckedCrashTest } from '../../../shared/input/crash-test.ts';
import type { Sandboxes } from '../../supervisor/sandbox/sandbox.ts';
import { unconfined } from '../../supervisor/sandbox/shared-network.ts';

// The sandbox knows which address a command tried to reach. This finds the variable that the address came from.

/** Something other than the test's own servers, which a command tried to reach. */
export interface BlockedAddress {
  /** `host:port`, a host's name, or the path of a Unix socket. */
  readonly address: string;
  /** The variables that lead there. There are none if the address stands in the code or in another kind of file. */
  readonly variables: readonly string[];
  /** False where the system blocks connections without telling us, so that the variable is all that is known. */
  readonly wasSeen: boolean;
  /** Says all this, and gives the lines of the test's file that would settle it. */
  readonly message: string;
}

interface Variable {
  readonly name: string;
  readonly value: string;
  /** A file such as `.env`, or the environment. */
  readonly source: string;
}

const inherited = 'the environment';
const defaultPorts: Readonly<Record<string, number>> = {
  postgres: 5432,
  postgresql: 5432,
  redis: 6379,
  rediss: 6379,
  mysql: 3306,
  mongodb: 27017,
  amqp: 5672,
  smtp: 25,
  http: 80,
  https: 443,
};

/** The variables that a command may find: those of the test, of the environment, and of the project's `.env` files. */
export function variablesNear({ folder, env }: Pick<CheckedCrashTest, 'folder' | 'env'>): Variable[] {
  const from = (source: string, values: NodeJS.Dict<string>): Variable[] =>
    Object.entries(values).map(([name, value = '']) => ({ name, value, source }));
  // A crash test often lies in a folder of its own, just below the project's.
  const files = [folder, dirname(folder)].flatMap(envFilesIn);
  return [
    ...from('env', env),
    ...files.flatMap((file) =>
      from(relative(folder, file), parseEnv(readFileSync(file, 'utf8')) as NodeJS.Dict<string>),
    ),
    ...from(inherited, process.env),
  ];
}

function envFilesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => /^\.env(\.(?!example|sample|template|dist)[\w.]+)?$/.test(name))
      .map((name) => join(folder, name))
      .filter((path) => statSync(path).isFile());
  } catch {
    // What this user cannot read, the worker cannot read either.
    return [];
  }
}

/** The paths in the files' values, any of which may be a Unix socket or the folder of one. */
export function pathsIn(variables: readonly Variable[]): string[] {
  return variables
    .filter(({ name, source }) => source !== inherited || /HOST|SOCK|URL/.test(name))
    .flatMap(({ value }) => pathIn(value) ?? []);
}

function pathIn(value: string): string | undefined {
  return /(?:^|[?&]host=|unix:(?:\/\/)?)(\/[^?&:\s]+)/.exec(value.replaceAll(/%2F/gi, '/'))?.[1];
}

/** `host:port` for a URL or such a pair, spelled as the sandbox spells it. */
function addressIn(value: string): string | undefined {
  const [, scheme = '', host, port] =
    /^(?:jdbc:)?(?:([a-z\d]+)[\w+.-]*:\/\/)?(?:[^@/]*@)?(\[[\da-f:]+\]|[\w.-]+)(?::(\d+))?(?:[/?,]|$)/i.exec(value) ??
    [];
  if (!host || !(scheme || port)) return undefined;
  return `${hostOf(host)}:${port ?? defaultPorts[scheme.toLowerCase()] ?? ''}`.replace(/:$/, '');
}

const hostOf = (typed: string): string =>
  typed.toLowerCase().replace(/^(127\.0\.0\.1|0\.0\.0\.0|\[::1\])$/, 'localhost');
const withoutPort = (address: string): string => address.replace(/:\d+$/, '');

function leadsTo({ name, value }: Variable, address: string): boolean {
  if (address.startsWith('/')) return [address, dirname(address)].includes(pathIn(value) ?? '');
  const named = addressIn(value);
  if (named) return named === address || withoutPort(named) === address;
  // The host and the port may have a variable each. Too many of them say "localhost" for that to tell anything.
  if (/PORT$/.test(name)) return address.endsWith(`:${value}`);
  return hostOf(value) === withoutPort(address) && hostOf(value) !== 'localhost';
}

/** What the sandboxes have blocked so far, without what the test says to disregard. */
export async function blockedIn(sandboxes: Sandboxes, test: CheckedCrashTest): Promise<BlockedAddress[]> {
  if (sandboxes === unconfined) return [];
  const all = variablesNear(test);
  const addresses = sandboxes.seesAttempts ? await sandboxes.blocked() : addressesInFiles(all, test);
  return addresses.flatMap((address) => {
    const variables = all.filter((variable) => leadsTo(variable, address));
    if (isDisregarded(address, variables, test.disregard)) return [];
    const wasSeen = sandboxes.seesAttempts;
    const message = describe(address, variables, wasSeen);
    return { address, variables: [...new Set(variables.map(({ name }) => name))], wasSeen, message };
  });
}

/** Where attempts cannot be seen, any address in a `.env` file may have been tried, unless the tester replaces it. */
function addressesInFiles(variables: readonly Variable[], test: CheckedCrashTest): string[] {
  const replaced = ['DATABASE_URL', 'REDIS_URL', ...Object.keys({ ...test.databases, ...test.env }), ...test.outside];
  const inFiles = variables.filter(({ name, source }) => source !== inherited && !replaced.includes(name));
  return [...new Set(inFiles.flatMap(({ value }) => addressIn(value) ?? []))];
}

function isDisregarded(address: string, variables: readonly Variable[], disregard: readonly string[]): boolean {
  const host = withoutPort(address);
  return disregard.some((typed) => {
    if (typed === address || variables.some(({ name }) => name === typed)) return true;
    const listed = addressIn(typed) ?? hostOf(typed);
    // Only a name's look-up is seen, and not the port that would have followed.
    const listedHost = host === address ? withoutPort(listed) : listed;
    return listed === address || listedHost === host || host.endsWith(`.${listedHost.replace(/^\*\./, '')}`);
  });
}

/** What was blocked, and the lines of the test's file that would settle it. */
function describe(address: string, variables: readonly Variable[], wasSeen: boolean): string {
  const [first] = variables;
  const origin = first
    ? `That address is in ${variables.map(({ name, source }) => `${name} (${source})`).join(' and ')}.`
    : 'No variable holds that address, so look in the code and its settings.';
  const what = wasSeen
    ? `A command tried to reach ${address}, and the sandbox blocked it, so an effect may have gone unseen.`
    : `The sandbox blocks ${address}, and this system does not tell whether a command tried to reach it.`;
  const name = first?.name ?? 'NAME';
  const lines = [
    [/^(jdbc:)?postgres/, `"env: { ${name}: $DATABASE_URL }", or give ${name} a database of its own under setup`],
    [/^redis/, `"env: { ${name}: $REDIS_URL }"`],
    [/^http/, `"outside: [${name}]"`],
  ] as const;
  const line = lines.find(([scheme]) => scheme.test(first?.value ?? ''))?.[1];
  const underTest = line
    ? `To put it under test, write ${line}.`
    : 'To put it under test, have the program take it from DATABASE_URL, REDIS_URL or a variable listed under outside.';
  return `${what} ${origin} ${underTest} If it does not matter, write "disregard: [${first?.name ?? `'${address}'`}]".`;
}

import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { handlerThrew } from '../../shared/runtime/interpreter.ts';

type LogLine = Record<string, unknown>;

const errorLevel = 50;

export async function readNodeLog(file: string): Promise<LogLine[]> {
  const lines = (await readFile(file, 'utf8')).split('\n').slice(0, -1);
  // A process that dies of an uncaught error prints it as plain text.
  return lines.map((line) => (/^\{".*\}$/.test(line) ? JSON.parse(line) : { msg: line }));
}

/** The first error that a node logged in a data directory. Each backend has a folder of its own there. */
export async function firstLoggedError(dataDirectory: string): Promise<string | undefined> {
  const files = (await readdir(dataDirectory)).map((folder) => join(dataDirectory, folder, 'nodes.log'));
  const logs = await Promise.all(files.map((file) => readNodeLog(file).catch(() => [])));
  return logs.flat().map(errorIn).find(Boolean);
}

/** One sentence for each node with a handler that has thrown, quoting its latest error. */
export function describeThrows(lines: readonly LogLine[]): string[] {
  const latest = new Map(lines.filter(({ msg }) => msg === handlerThrew).map(({ name, err }) => [name, err as Error]));
  return [...latest].map(([node, { message }]) => `A handler of ${node} threw: ${JSON.stringify(message)}.`);
}

function errorIn({ level, msg, err }: LogLine): string | undefined {
  if (level === undefined) return /^\w*Error\b/.test(String(msg)) ? String(msg) : undefined;
  return Number(level) >= errorLevel ? String((err as Error | undefined)?.message ?? msg) : undefined;
}

import { YAMLException } from 'js-yaml';
import type { z } from 'zod';
import { quote } from '../api/suggest.ts';
import { Refusal } from '../model/refusal.ts';
import { parseYamlTree, type YamlMapping, type YamlTree, type YamlValue } from './yaml-tree.ts';

/** The keys and indexes that lead to a value. */
export type Path = readonly PropertyKey[];

/** A parsed YAML file that can blame a line. Every mistake becomes a `Refusal`: `file:line: cause`. */
export class SourceFile {
  readonly name: string;
  readonly #tree: YamlTree;
  readonly #text: string;
  #lineStarts: number[] | undefined;

  constructor(text: string, name: string) {
    this.name = name;
    this.#text = text;
    try {
      this.#tree = parseYamlTree(text);
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      throw new Refusal(`${name}:${(error.mark?.line ?? 0) + 1}: ${syntaxMistake(error.reason)}`);
    }
    if (this.#tree.root === undefined) this.refuse([], 'The file is empty.');
  }

  read<Output>(schema: z.ZodType<Output>): Output {
    const { data, error } = schema.safeParse(this.#tree.root);
    if (!error) return data;
    // A mistyped key also leaves the right one missing, and the typo is the cause.
    const issue = error.issues.find(({ code }) => code === 'unrecognized_keys') ?? error.issues[0];
    if (!issue) throw error;
    if (issue.code === 'unrecognized_keys') {
      const [key = ''] = issue.keys;
      const path = [...issue.path, key];
      const hasNoValue = this.#follow(path).value === undefined && typeof this.#follow(issue.path).value === 'object';
      this.refuse(path, issue.message + (hasNoValue ? punctuationHint(key) : ''));
    }
    const { value } = this.#follow(issue.path);
    const subject = [labelOf(issue.path), ...(typeof value === 'string' ? [quote(value)] : [])].join(' ');
    this.refuse(issue.path, `${subject} ${issue.message}${issue.message.endsWith('?') ? '' : '.'}`);
  }

  refuse(path: Path, cause: string): never {
    throw new Refusal(`${this.name}:${this.lineOf(path)}: ${cause}`);
  }

  /** The line of a value or, if it is missing, of the nearest that encloses it. */
  lineOf(path: Path): number {
    this.#lineStarts ??= [0, ...Array.from(this.#text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
    const { offset } = this.#follow(path);
    return this.#lineStarts.findLastIndex((start) => start <= offset) + 1;
  }

  #follow(path: Path): { value: YamlValue; offset: number } {
    let value = this.#tree.root;
    let offset = 0;
    for (const key of path.map(String)) {
      if (typeof value !== 'object' || !Object.hasOwn(value, key)) return { value: undefined, offset };
      offset = this.#tree.offsets.get(value)?.[key] ?? offset;
      value = (value as YamlMapping)[key];
    }
    return { value, offset };
  }
}

function labelOf(path: Path): string {
  const key = path.findLast((part) => typeof part === 'string');
  if (key === undefined) return 'The file';
  const name = /^[\w:>.@-]{1,70}$/.test(key) ? key : quote(key);
  return typeof path.at(-1) === 'number' ? `In ${name}, the item` : name;
}

function punctuationHint(key: string): string {
  if (key.includes(':')) return ' Put a space after the colon.';
  return ' If it belongs to the value before it, put that value in quotes.';
}

function syntaxMistake(reason: string): string {
  const shown = reason.slice(0, 200).replace(/\p{C}/gu, ' ');
  // The parser's own reasons start in lower case.
  return /^[a-z]/.test(shown) ? `This is not valid YAML: ${shown}.` : `${shown}.`;
}

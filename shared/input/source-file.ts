import { YAMLException } from 'js-yaml';
import type { z } from 'zod';
import { quote } from '../api/suggest.ts';
import { UsageError } from '../model/errors.ts';
import { parseYamlTree, type YamlMapping, type YamlTree, type YamlValue } from './yaml-tree.ts';

/** The keys and indexes that lead to a value. */
export type Path = readonly PropertyKey[];

const textStart = { offset: 0, line: 1 };

/** A parsed YAML file that knows each value's line. Every mistake becomes a `UsageError`: `file:line: cause`. */
export class SourceFile {
  readonly name: string;
  readonly #tree: YamlTree;
  readonly #text: string;
  #lastAsked = textStart;

  constructor(text: string, name: string) {
    this.name = name;
    this.#text = text;
    try {
      this.#tree = parseYamlTree(text);
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      throw new UsageError(`${name}:${syntaxMistake(error, text)}`);
    }
    if (this.#tree.root === null) this.refuse([], 'The file is empty.');
  }

  read<Output>(schema: z.ZodType<Output>): Output {
    const { data, error } = schema.safeParse(this.#tree.root);
    if (!error) return data;
    // Report an unknown key first: a mistyped key also makes the right one seem missing, but the typo is the cause.
    const issue = error.issues.find(({ code }) => code === 'unrecognized_keys') ?? error.issues[0];
    if (!issue) throw error;
    if (issue.code === 'unrecognized_keys') {
      const [key = ''] = issue.keys;
      const path = [...issue.path, key];
      const hasNoValue = !this.#follow(path).value && typeof this.#follow(issue.path).value === 'object';
      this.refuse(path, issue.message + (hasNoValue ? punctuationHint(key) : ''));
    }
    const { value } = this.#follow(issue.path);
    if (value === null) this.refuse(issue.path, `${labelOf(issue.path)} has no value.`);
    const subject = [labelOf(issue.path), ...(typeof value === 'string' ? [quote(value)] : [])].join(' ');
    this.refuse(issue.path, `${subject} ${issue.message}${issue.message.endsWith('?') ? '' : '.'}`);
  }

  /** The value at a path, with unquoted numbers and booleans converted from text, for passing on as JSON. */
  jsonAt(path: Path): unknown {
    const { value } = this.#follow(path);
    if (Array.isArray(value)) return value.map((_, index) => this.jsonAt([...path, index]));
    if (typeof value !== 'string') {
      return value && Object.fromEntries(Object.keys(value).map((key) => [key, this.jsonAt([...path, key])]));
    }
    if (this.#tree.quoted.get(this.#follow(path.slice(0, -1)).value as object)?.has(String(path.at(-1)))) return value;
    if (/^(true|false)$/i.test(value)) return value.toLowerCase() === 'true';
    const isNumber = /^[-+]?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i.test(value);
    if (/^-?\d{1,3}([,_]\d{3})+(\.\d+)?$/.test(value) || (isNumber && Math.abs(Number(value)) > 2 ** 53 - 1)) {
      this.refuse(
        path,
        `JSON cannot hold ${quote(value)} as a number. Use at most 15 plain digits, or put it in quotes.`,
      );
    }
    return isNumber ? Number(value) : value;
  }

  isListAt(path: Path): boolean {
    return Array.isArray(this.#follow(path).value);
  }

  refuse(path: Path, cause: string): never {
    throw new UsageError(`${this.name}:${this.lineOf(path)}: ${cause}`);
  }

  /** The line of a value or, if it is missing, of the nearest that encloses it. */
  lineOf(path: Path): number {
    const { offset } = this.#follow(path);
    // Lines are mostly asked for in file order, so counting on from the last answer reads the text only once.
    let { offset: index, line } = this.#lastAsked.offset <= offset ? this.#lastAsked : textStart;
    for (; index < offset; index++) {
      if (this.#text[index] === '\n' || (this.#text[index] === '\r' && this.#text[index + 1] !== '\n')) line++;
    }
    this.#lastAsked = { offset, line };
    return line;
  }

  #follow(path: Path): { value: YamlValue | undefined; offset: number } {
    let value: YamlValue | undefined = this.#tree.root;
    let offset = 0;
    for (const key of path.map(String)) {
      if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key))
        return { value: undefined, offset };
      offset = this.#tree.offsets.get(value)?.[key] ?? offset;
      value = (value as YamlMapping)[key];
    }
    return { value, offset };
  }
}

export function labelOf(path: Path): string {
  const key = path.findLast((part) => typeof part === 'string');
  if (key === undefined) return 'The file';
  const name = /^[\w:>.@-]{1,70}$/.test(key) ? key : quote(key);
  return typeof path.at(-1) === 'number' ? `In ${name}, the item` : name;
}

function punctuationHint(key: string): string {
  if (key.includes(':')) return ' Put a space after the colon.';
  return ' If it belongs to the value before it, put that value in quotes.';
}

/** Mistakes left by pasting from a web page or from code. The parser would blame a later line for each. */
const pastingMistakes: readonly [RegExp, string][] = [
  [/^```/, 'Remove the ``` marks round the text'],
  [/^\s*\/[/*]/, 'A comment starts with #'],
  [/\u00a0/, 'This line holds a no-break space. Type an ordinary one in its place'],
];

/** Words a YAML syntax error as `line: cause`. */
function syntaxMistake({ reason, mark }: YAMLException, text: string): string {
  const line = (mark?.line ?? 0) + 1;
  const shown = reason.slice(0, 200).replace(/\p{C}/gu, ' ');
  // Our own reasons start with a capital and need no rewording. Those of the YAML parser start in lower case.
  if (!/^[a-z]/.test(shown)) return `${line}: ${shown}.`;
  const lines = text.split(/\r\n?|\n/, line);
  for (const [pattern, cause] of pastingMistakes) {
    const index = lines.findIndex((one) => pattern.test(one.slice(0, 500)));
    if (index >= 0) return `${index + 1}: ${cause}.`;
  }
  return `${line}: This is not valid YAML: ${shown}.`;
}

// Cuts the bytes of Redis's protocol, version 2 or 3, into values. The clients' parsers do not say where each ends,
// and a proxy must pass on exactly the bytes that it was given.

/** The name of the server, as the report shows it. */
export const redisPeer = 'Redis';

export type RespValue = string | null | RespValue[];

export interface RespFrame {
  readonly bytes: Buffer;
  /** The first byte: `-` for an error, `>` for a push. */
  readonly type: string;
  readonly value: RespValue;
}

const maxSize = 2 ** 29;

/** `read` throws a RangeError if the bytes are not Redis's protocol. */
export class RespReader {
  #bytes: Buffer = Buffer.alloc(0);
  /** What has come since the last try, and how many more bytes the value in hand is known to need. */
  #chunks: Buffer[] = [];
  #missing = 0;
  readonly #readsCommands: boolean;

  /** Redis reads commands more narrowly than its clients read replies. Read in any other way, they would get out of step. */
  constructor(reads: 'commands' | 'replies') {
    this.#readsCommands = reads === 'commands';
  }

  *read(chunk: Buffer): Generator<RespFrame> {
    this.#chunks.push(chunk);
    this.#missing -= chunk.length;
    if (this.#missing > 0) return;
    this.#bytes = Buffer.concat([this.#bytes, ...this.#chunks.splice(0)]);
    for (let parsed = this.#parse(0); parsed; parsed = this.#parse(0)) {
      const bytes = this.#bytes.subarray(0, parsed.end);
      this.#bytes = this.#bytes.subarray(parsed.end);
      yield { bytes, type: bytes.toString('latin1', 0, 1), value: parsed.value };
    }
  }

  #parse(start: number): { value: RespValue; end: number } | undefined {
    let end = this.#bytes.indexOf('\n', start) + 1;
    if (end === 0) return undefined;
    const type = this.#bytes.toString('latin1', start, start + 1);
    const line = this.#bytes.toString('utf8', start + 1, end).trimEnd();
    if (this.#readsCommands && start > 0 && (type !== '$' || line.startsWith('-')))
      throw new RangeError('A word of a command that is no string');
    const isInlineCommand = this.#readsCommands && start === 0 && type !== '*';
    if (isInlineCommand || !'$=!*%~>|'.includes(type)) return { value: type === '_' ? null : line, end };
    const size = Number(line);
    if (!/^-?\d+$/.test(line) || size > maxSize) throw new RangeError(`A length of ${line}`);
    if (size < 0) return { value: null, end };
    if ('$=!'.includes(type)) {
      this.#missing = end + size + 2 - this.#bytes.length;
      return this.#missing > 0
        ? undefined
        : { value: this.#bytes.toString('utf8', end, end + size), end: end + size + 2 };
    }
    const items: RespValue[] = [];
    while (items.length < (type === '%' || type === '|' ? size * 2 : size)) {
      const item = this.#parse(end);
      if (!item) return undefined;
      items.push(item.value);
      end = item.end;
    }
    // An attribute only remarks on the value that follows it.
    return type === '|' ? this.#parse(end) : { value: items, end };
  }
}

/** A command is a list of words or, as a person would type it, one line. */
export function wordsOf({ type, bytes, value }: RespFrame): string[] {
  if (type !== '*') return bytes.toString().split(/\s+/).filter(Boolean);
  return Array.isArray(value) ? value.map(String) : [];
}

export function encodeCommand(...words: string[]): string {
  return `*${words.length}\r\n${words.map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`).join('')}`;
}

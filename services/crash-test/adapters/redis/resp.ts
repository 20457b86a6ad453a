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

export class RespReader {
  #bytes: Buffer = Buffer.alloc(0);

  *read(chunk: Buffer): Generator<RespFrame> {
    this.#bytes = this.#bytes.length > 0 ? Buffer.concat([this.#bytes, chunk]) : chunk;
    for (let parsed = this.#parse(0); parsed; parsed = this.#parse(0)) {
      const bytes = this.#bytes.subarray(0, parsed.end);
      this.#bytes = this.#bytes.subarray(parsed.end);
      yield { bytes, type: bytes.toString('latin1', 0, 1), value: parsed.value };
    }
  }

  #parse(start: number): { value: RespValue; end: number } | undefined {
    const lineEnd = this.#bytes.indexOf('\r\n', start);
    if (lineEnd < 0) return undefined;
    const type = this.#bytes.toString('latin1', start, start + 1);
    const line = this.#bytes.toString('utf8', start + 1, lineEnd);
    const size = Number(line);
    let end = lineEnd + 2;
    if (type === '_' || ('$*'.includes(type) && size < 0)) return { value: null, end };
    if ('$=!'.includes(type)) {
      if (!(this.#bytes.length >= end + size + 2)) return undefined;
      return { value: this.#bytes.toString('utf8', end, end + size), end: end + size + 2 };
    }
    if (!'*%~>'.includes(type)) return { value: line, end };
    const items: RespValue[] = [];
    while (items.length < (type === '%' ? size * 2 : size)) {
      const item = this.#parse(end);
      if (!item) return undefined;
      items.push(item.value);
      end = item.end;
    }
    return { value: items, end };
  }
}

export function encodeCommand(...words: string[]): string {
  return `*${words.length}\r\n${words.map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`).join('')}`;
}

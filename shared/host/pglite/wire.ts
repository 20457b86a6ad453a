// The parts of PostgreSQL's wire protocol that bridge.ts needs. A message is a type byte, a length that counts itself,
// and a body. A client's very first message has no type byte.

export const headerBytes = 5;

/** The codes with which a client asks for TLS or GSSAPI encryption before it sends its start-up message. */
export const encryptionRequests = [80_877_103, 80_877_104];

export function typeOf(message: Buffer): string {
  return String.fromCharCode(message[0] ?? 0);
}

export function encode(type: string, body: string | Buffer = ''): Buffer {
  const message = Buffer.concat([Buffer.alloc(headerBytes, type), Buffer.from(body)]);
  message.writeInt32BE(message.length - 1, 1);
  return message;
}

export function* messagesIn(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; ) {
    const end = start + 1 + bytes.readInt32BE(start + 1);
    yield bytes.subarray(start, end);
    start = end;
  }
}

/** The zero-terminated strings that make up a body. */
export function stringsIn(body: Buffer): string[] {
  return body.toString().split('\0').slice(0, -1);
}

export function query(sql: string): Buffer {
  return encode('Q', `${sql}\0`);
}

export function errorResponse(severity: 'ERROR' | 'FATAL', sqlState: string, text: string): Buffer {
  return encode('E', `S${severity}\0V${severity}\0C${sqlState}\0M${text}\0\0`);
}

export function fatalError(sqlState: string, text: string): Buffer {
  return errorResponse('FATAL', sqlState, text);
}

/** The columns of a DataRow, as text. */
export function columnsIn(row: Buffer): string[] {
  const columns: string[] = [];
  for (let start = headerBytes + 2; start < row.length; ) {
    const end = start + 4 + Math.max(0, row.readInt32BE(start));
    columns.push(row.toString('utf8', start + 4, end));
    start = end;
  }
  return columns;
}

/** Cuts a client's bytes into messages, copying each at most once however many pieces it came in. */
export class MessageReader {
  #chunks: Buffer[] = [];
  #length = 0;

  add(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#length += chunk.length;
  }

  /** The type of the next message, which is known before the rest of it has arrived. */
  get nextType(): string | undefined {
    const front = this.#front(1);
    return front && typeOf(front);
  }

  /** The next whole message, if it has arrived. Throws if its length is impossible. */
  next(typed: boolean, maxBytes: number): Buffer | undefined {
    const typeBytes = typed ? 1 : 0;
    const declared = this.#front(typeBytes + 4)?.readInt32BE(typeBytes);
    if (declared === undefined) return undefined;
    if (declared < 4 || declared > maxBytes) throw new RangeError(`A message of ${declared} bytes`);
    const size = typeBytes + declared;
    const front = this.#front(size);
    if (!front) return undefined;
    if (front.length === size) this.#chunks.shift();
    else this.#chunks[0] = front.subarray(size);
    this.#length -= size;
    return front.subarray(0, size);
  }

  #front(size: number): Buffer | undefined {
    if (this.#length < size) return undefined;
    if ((this.#chunks[0]?.length ?? 0) < size) this.#chunks = [Buffer.concat(this.#chunks)];
    return this.#chunks[0];
  }
}

import { encode, errorResponse, headerBytes, stringsIn, typeOf } from '../../../../shared/host/pglite/wire.ts';
import { shorten } from '../../../../shared/report/figures.ts';

// Reads and writes the few messages of PostgreSQL's protocol that the proxy must look into or make up. Each message
// has a letter for its type. A client sends Q (Query), or else P, B, E and S (Parse, Bind, Execute and Sync).

/** The same greeting, but as the user and to the database of `url`. The server's other databases belong to other runs. */
export function greetingFor(url: URL, greeting: Buffer): Buffer {
  const words = stringsIn(greeting.subarray(8));
  const others = words.flatMap((word, index) =>
    index % 2 === 1 && !['user', 'database'].includes(words[index - 1] ?? '') ? [words[index - 1], word] : [],
  );
  const parameters = ['user', url.username, 'database', url.pathname.slice(1), ...others];
  const version = greeting.subarray(4, 8);
  // Only this message has no letter.
  return encode('x', Buffer.concat([version, Buffer.from(`${parameters.join('\0')}\0\0`)])).subarray(1);
}

export const asksForPassword = (message: Buffer): boolean =>
  typeOf(message) === 'R' && message.readInt32BE(headerBytes) === 3;

/** Runs a statement of the tester's own. It has a name, because a plain Query would discard the worker's unnamed one. */
export function ownStatement(sql: string): Buffer {
  const name = 'queuebank';
  return Buffer.concat([
    encode('C', `S${name}\0`),
    encode('P', `${name}\0${sql}\0\0\0`),
    encode('B', `${name}\0${name}\0\0\0\0\0\0\0`),
    encode('E', `${name}\0\0\0\0\0`),
    encode('C', `P${name}\0`),
    encode('S'),
  ]);
}

/** A message that the server is sure to refuse, in place of `message`. It aborts the transaction as any error does. */
export const failing = (message: Buffer): Buffer =>
  typeOf(message) === 'Q' ? encode('Q', 'fail\0') : encode('E', 'no such portal\0\0\0\0\0');

export const timeoutError = errorResponse('ERROR', '57014', 'canceling statement due to statement timeout');
export const serializationError = errorResponse(
  'ERROR',
  '40001',
  'could not serialize access due to concurrent update',
);

/** Puts `prefix` before the name of a prepared statement. */
export function withStatementPrefix(message: Buffer, prefix: string): Buffer {
  const [type, body] = [typeOf(message), message.subarray(headerBytes)];
  const aboutStatement = body.toString('latin1', 0, 1) === 'S' ? 1 : undefined;
  const nameAt = { P: 0, B: body.indexOf(0) + 1, D: aboutStatement, C: aboutStatement }[type];
  if (nameAt === undefined || body[nameAt] === 0) return message;
  return encode(type, Buffer.concat([body.subarray(0, nameAt), Buffer.from(prefix), body.subarray(nameAt)]));
}

/** The values of a Bind, as SQL would spell them. They are only shown. */
export function boundValues(body: Buffer): string[] {
  let at = body.indexOf(0, body.indexOf(0) + 1) + 1;
  const formats = Array.from({ length: body.readUInt16BE(at) }, (_, index) => body.readInt16BE(at + 2 + index * 2));
  at += 4 + formats.length * 2;
  return Array.from({ length: body.readUInt16BE(at - 2) }, (_, index) => {
    const length = body.readInt32BE(at);
    const bytes = body.subarray(at + 4, at + 4 + Math.max(0, length));
    at += 4 + bytes.length;
    if (length < 0) return 'NULL';
    if ((formats[index] ?? formats[0]) === 1) {
      // Without its type, only a small integer can be told from other bytes, such as those of a time.
      const isInteger = length === 2 || ((length === 4 || length === 8) && bytes.readUIntBE(0, length / 4) === 0);
      return isInteger ? String(BigInt.asIntN(length * 8, BigInt(`0x${bytes.toString('hex')}`))) : `$${index + 1}`;
    }
    const text = shorten(bytes.toString('utf8', 0, 200), 40);
    return /^-?\d+(\.\d+)?$/.test(text) ? text : `'${text}'`;
  });
}

import { createHash, timingSafeEqual } from 'node:crypto';
import { createServer, type Server, type Socket } from 'node:net';
import { Connection } from './connection.ts';
import type { Session } from './session.ts';
import { encode, encryptionRequests, fatalError, headerBytes, MessageReader, stringsIn } from './wire.ts';

const protocolThree = 0x3_0000;

const maxLoginBytes = 10_000;
const maxMessageBytes = 256 * 1024 * 1024;

export interface BridgeOptions {
  /** The one PGlite session of each database, by database name. */
  readonly sessions: ReadonlyMap<string, Session>;
  readonly password: string;
  /** What a server reports to each new client, such as its version. */
  readonly parameters: readonly string[][];
}

/** A TCP server that `pg` and `psql` take for PostgreSQL. It checks the password, then passes queries to PGlite. */
export function createBridge(options: BridgeOptions): Server {
  return createServer({ noDelay: true }, (socket) => accept(socket, options));
}

function accept(socket: Socket, options: BridgeOptions): void {
  const reader = new MessageReader();
  let parameters: Map<string, string> | undefined;
  let connection: Connection | undefined;

  function readMessage(): Buffer | undefined {
    try {
      return reader.next(parameters !== undefined, connection ? maxMessageBytes : maxLoginBytes);
    } catch {
      // The client does not speak PostgreSQL's protocol. It may be a browser, for example.
      socket.destroy();
      return undefined;
    }
  }

  socket.on('error', () => {});
  socket.on('data', (chunk) => {
    if (!socket.writable) return;
    reader.add(chunk);
    for (let message = readMessage(); message && socket.writable; message = readMessage()) {
      if (connection) connection.receive(message);
      else if (parameters) connection = logIn(socket, message, parameters, options);
      else parameters = greet(socket, message);
    }
    connection?.flush();
  });
}

/** Handles a client's opening message. Returns its start-up parameters, or undefined if it has sent none yet. */
function greet(socket: Socket, message: Buffer): Map<string, string> | undefined {
  const code = message.length >= 8 ? message.readInt32BE(4) : 0;
  if (encryptionRequests.includes(code)) socket.write('N');
  else if (code !== protocolThree) socket.destroy();
  if (code !== protocolThree) return undefined;

  const words = stringsIn(message.subarray(8));
  socket.write(encode('R', Buffer.of(0, 0, 0, 3)));
  return new Map(words.flatMap((word, index) => (index % 2 === 0 ? [[word, words[index + 1] ?? '']] : [])));
}

function logIn(
  socket: Socket,
  message: Buffer,
  parameters: Map<string, string>,
  options: BridgeOptions,
): Connection | undefined {
  const digest = (text = ''): Buffer => createHash('sha256').update(text).digest();
  if (!timingSafeEqual(digest(stringsIn(message.subarray(headerBytes))[0]), digest(options.password))) {
    socket.end(fatalError('28P01', 'password authentication failed'));
    return undefined;
  }
  const session = options.sessions.get(parameters.get('database') ?? '');
  if (!session) {
    socket.end(fatalError('3D000', `no such database; there are ${[...options.sessions.keys()].join(', ')}`));
    return undefined;
  }
  socket.write(
    Buffer.concat([
      encode('R', Buffer.alloc(4)),
      ...options.parameters.map(([name, value]) => encode('S', `${name}\0${value}\0`)),
      encode('K', Buffer.alloc(8)),
      encode('Z', 'I'),
    ]),
  );
  return new Connection(socket, session, parameters);
}

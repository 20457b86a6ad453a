import type { Server, Socket } from 'node:net';
import {
  encode,
  encryptionRequests,
  fatalError,
  headerBytes,
  MessageReader,
  stringsIn,
  typeOf,
} from '../../../../shared/host/pglite/wire.ts';
import { shorten } from '../../../../shared/report/figures.ts';
import type { InterceptedRequest, Interceptor, RequestOutcome } from '../adapter.ts';
import { ProxiedConnection, proxyServer } from '../proxy.ts';
import { describeSql, isCommit, mayHideWrite } from './statements.ts';

const maxMessageBytes = 2 ** 30;
const cancelRequest = 80_877_102;

export interface PostgresTarget {
  readonly url: string;
  readonly peer: string;
  /** Keywords, and the names of the server's own functions. */
  readonly builtInWords: ReadonlySet<string>;
  /** All connections share one session, as on the embedded database, so their statements' names would collide. */
  readonly sharesSession: boolean;
  /** The test has no other database, so the report need not say which one is meant. */
  readonly isOnlyDatabase: boolean;
  /** Each connection keeps itself in this set while it has writes that it has not committed. */
  readonly uncommitted: Set<object>;
}

export function postgresProxy(target: PostgresTarget, interceptor: Interceptor): Server {
  return proxyServer((client) => new PostgresConnection(client, target, interceptor));
}

let connections = 0;

interface Statement {
  readonly sql: string;
  readonly values: readonly string[];
}

/** A request runs up to a Query, a Sync or a Flush. It is a step if it executes something. */
class PostgresConnection {
  readonly #client: Socket;
  readonly #server: Socket;
  readonly #target: PostgresTarget;
  readonly #interceptor: Interceptor;
  readonly #connection: ProxiedConnection;
  readonly #prepared = new Map<string, string>();
  readonly #portals = new Map<string, Statement>();
  readonly #prefix = `${connections++}_`;
  #request: Buffer[] = [];
  #statements: Statement[] = [];
  #greeted = false;
  #loggedIn = (): void => {};
  /** Takes the server's messages while an answer is awaited, and nothing if the server hangs up. */
  #collect: ((message?: Buffer) => void) | undefined;
  /** The statements of the open transaction that wrote. */
  #writes: InterceptedRequest[] = [];
  /** After an error, the server ignores everything up to a Sync. */
  #skipping = false;

  constructor(client: Socket, target: PostgresTarget, interceptor: Interceptor) {
    this.#client = client;
    this.#connection = new ProxiedConnection(client, target.url);
    this.#server = this.#connection.server;
    this.#target = target;
    this.#interceptor = interceptor;
    this.#read(client, (message) => this.#fromClient(message));
    this.#read(this.#server, (message) => {
      if (this.#collect) return this.#collect(message);
      if (typeOf(message) === 'Z') this.#loggedIn();
      client.write(message);
    });
    this.#server.on('close', () => {
      this.#loggedIn();
      this.#collect?.();
      target.uncommitted.delete(this);
    });
  }

  #read(socket: Socket, onMessage: (message: Buffer) => void): void {
    const reader = new MessageReader();
    const next = (): Buffer | undefined => reader.next(this.#greeted, maxMessageBytes);
    socket.on('data', (chunk) => {
      reader.add(chunk);
      try {
        for (let message = next(); message; message = next()) onMessage(message);
      } catch {
        // These bytes are not PostgreSQL's protocol.
        this.#connection.hangUp();
      }
    });
  }

  #fromClient(message: Buffer): void {
    if (!this.#greeted) {
      if (encryptionRequests.includes(message.readInt32BE(4))) return void this.#client.write('N');
      const parameters = stringsIn(message.subarray(8));
      const database = parameters.find((_, index) => index % 2 === 1 && parameters[index - 1] === 'database');
      // The server's other databases belong to other runs.
      if (message.readInt32BE(4) !== cancelRequest && `/${database}` !== new URL(this.#target.url).pathname) {
        return void this.#client.end(fatalError('3D000', `use the database that ${this.#target.peer} names`));
      }
      this.#greeted = true;
      this.#interceptor.connected(this.#target.peer);
      void this.#interceptor.awaits(new Promise<void>((resolve) => (this.#loggedIn = resolve)));
      return void this.#server.write(message);
    }
    const type = typeOf(message);
    // Passwords and the data of a COPY answer the server, in the middle of an exchange.
    if ('pdcf'.includes(type)) return void this.#server.write(message);
    this.#request.push(this.#target.sharesSession ? withStatementPrefix(message, this.#prefix) : message);
    this.#follow(type, message.subarray(headerBytes));
    if (!'QSHFX'.includes(type)) return;
    const [request, statements] = [Buffer.concat(this.#request), this.#statements];
    this.#request = [];
    this.#statements = [];
    this.#connection.enqueue(() => this.#forward(request, statements, type));
  }

  #follow(type: string, body: Buffer): void {
    if (!'QPBE'.includes(type)) return;
    const [first = '', second = ''] = stringsIn(body);
    if (type === 'Q') this.#statements.push({ sql: first, values: [] });
    if (type === 'P') this.#prepared.set(first, second);
    if (type === 'B') this.#portals.set(first, { sql: this.#prepared.get(second) ?? '', values: boundValues(body) });
    if (type === 'E') this.#statements.push(this.#portals.get(first) ?? { sql: '', values: [] });
  }

  async #forward(bytes: Buffer, statements: readonly Statement[], end: string): Promise<boolean> {
    if (end === 'X' || (end === 'H' && (statements.length === 0 || this.#skipping))) {
      this.#server.write(bytes);
      return true;
    }
    const request = this.#describe(statements);
    let answer: Buffer[] | undefined;
    const deliver = async (): Promise<RequestOutcome | undefined> => {
      answer = await this.#exchange(bytes, end === 'H' ? statements.length : undefined);
      return answer && this.#outcomeOf(request, answer);
    };
    // A lone Sync commits what was executed before it, unless a BEGIN came first.
    const isStep = statements.length > 0 || (this.#writes.length > 0 && bytes.length === headerBytes);
    if (
      !(isStep ? await this.#interceptor.intercept(request, deliver) : await this.#interceptor.awaits(deliver())) ||
      !answer
    )
      return false;
    this.#client.write(Buffer.concat(answer));
    return true;
  }

  #describe(statements: readonly Statement[]): InterceptedRequest {
    const { peer, isOnlyDatabase } = this.#target;
    const where = { wire: 'postgres', peer, prefix: isOnlyDatabase ? '' : `${peer}: ` };
    const parts = statements.map(({ sql, values }) => ({ ...describeSql(sql), values }));
    const meant = parts.filter(({ role }) => role !== 'framing');
    const text = parts
      .map(({ text, values }) => text.replace(/\$(\d+)/g, (mark, place) => values[place - 1] ?? mark))
      .join('; ');
    if (parts.length > 0 && !(meant.length === 1 && isCommit(meant[0]?.normalized ?? ''))) {
      const role = meant.some((part) => part.role === 'own') ? 'own' : (meant[0]?.role ?? 'framing');
      // A driver may prepare a statement, or add a BEGIN to it, on one occasion and not on the next.
      return {
        ...where,
        text,
        role,
        action: (meant[0] ?? parts[0])?.action,
        normalized: [...new Set(meant.map(({ normalized }) => normalized))].join('; ') || text,
      };
    }
    // A COMMIT is named for what it commits, so that those of a poller do not shift its count.
    const write = this.#writes.find(({ role }) => role === 'own') ?? this.#writes[0];
    return {
      ...where,
      action: write ? 'commit' : 'end',
      text: text || 'Sync',
      normalized: `commit ${write?.normalized}`,
      role: write?.role ?? 'framing',
    };
  }

  /** The answer ends with ReadyForQuery or, after a Flush, when `executions` have ended. */
  #exchange(request: Buffer, executions?: number): Promise<Buffer[] | undefined> {
    return new Promise((resolve) => {
      if (!this.#server.writable) return resolve(undefined);
      const answer: Buffer[] = [];
      let left = executions ?? Number.POSITIVE_INFINITY;
      this.#collect = (message) => {
        const type = message ? typeOf(message) : '';
        if (message) answer.push(message);
        if (type === 'G') this.#client.write(Buffer.concat(answer.splice(0)));
        if (type === 'E' || type === 'Z') this.#skipping = type === 'E';
        if (type === 'C' || type === 'I' || type === 's') left--;
        if (message && type !== 'Z' && left > 0 && !(type === 'E' && executions)) return;
        this.#collect = undefined;
        resolve(message && answer);
      };
      this.#server.write(request);
    });
  }

  #outcomeOf(request: InterceptedRequest, answer: readonly Buffer[]): RequestOutcome {
    const outcome = { found: false, durable: false, result: '' };
    let hasFailed = false;
    const endTransaction = (committed: boolean): void => {
      outcome.durable ||= committed && this.#writes.length > 0;
      this.#writes = [];
    };
    for (const message of answer) {
      const type = typeOf(message);
      if (type === 'D') outcome.found = true;
      if (type !== 'C' && type !== 'E' && type !== 'Z') continue;
      const fields = stringsIn(message.subarray(headerBytes));
      const [tag = ''] = fields;
      if (type === 'Z') {
        if (message.toString('latin1', headerBytes) === 'I') endTransaction(!hasFailed);
      } else if (type === 'E') {
        hasFailed = true;
        outcome.result = `error: ${fields.find((field) => field.startsWith('M'))?.slice(1)}`;
      } else if (tag === 'COMMIT') {
        endTransaction(true);
      } else if (tag === 'ROLLBACK') {
        if (isCommit(request.text.toLowerCase())) outcome.result = 'rolled back';
      } else {
        const rows = /\d+$/.exec(tag)?.[0];
        const found = rows === undefined ? /^(CALL|DO|TRUNCATE)/.test(tag) : rows !== '0';
        const reads = /^(SELECT|FETCH)/.test(tag) && !mayHideWrite(request.normalized, this.#target.builtInWords);
        if (found && !reads && request.role !== 'framing') this.#writes.push(request);
        if (rows !== undefined) outcome.result = rows === '1' ? '1 row' : `${rows} rows`;
        outcome.found ||= found;
      }
      // ROLLBACK TO SAVEPOINT has the same tag, and leaves the transaction open.
      if (tag === 'ROLLBACK' && !/\brollback( \w+)? to\b/i.test(request.text)) endTransaction(false);
    }
    this.#target.uncommitted[this.#writes.length > 0 ? 'add' : 'delete'](this);
    return { ...outcome, found: outcome.found || outcome.durable };
  }
}

function withStatementPrefix(message: Buffer, prefix: string): Buffer {
  const [type, body] = [typeOf(message), message.subarray(headerBytes)];
  const aboutStatement = body.toString('latin1', 0, 1) === 'S' ? 1 : undefined;
  const nameAt = { P: 0, B: body.indexOf(0) + 1, D: aboutStatement, C: aboutStatement }[type];
  if (nameAt === undefined || body[nameAt] === 0) return message;
  return encode(type, Buffer.concat([body.subarray(0, nameAt), Buffer.from(prefix), body.subarray(nameAt)]));
}

/** The values of a Bind, as SQL would spell them. They are only shown. */
function boundValues(body: Buffer): string[] {
  let at = body.indexOf(0, body.indexOf(0) + 1) + 1;
  const formats = Array.from({ length: body.readUInt16BE(at) }, (_, index) => body.readInt16BE(at + 2 + index * 2));
  at += 4 + formats.length * 2;
  return Array.from({ length: body.readUInt16BE(at - 2) }, (_, index) => {
    const length = body.readInt32BE(at);
    const bytes = body.subarray(at + 4, at + 4 + Math.max(0, length));
    at += 4 + bytes.length;
    if (length < 0) return 'NULL';
    if ((formats[index] ?? formats[0]) === 1) {
      // Without its type, only a small integer can be told from other bytes.
      const isInteger = length === 2 || ((length === 4 || length === 8) && bytes[0] === 0);
      return isInteger ? String(BigInt.asIntN(length * 8, BigInt(`0x${bytes.toString('hex')}`))) : `$${index + 1}`;
    }
    const text = shorten(bytes.toString('utf8', 0, 200), 40);
    return /^-?\d+(\.\d+)?$/.test(text) ? text : `'${text}'`;
  });
}

import type { Server, Socket } from 'node:net';
import { headerBytes, query, stringsIn, typeOf } from '../../../../shared/host/pglite/wire.ts';
import type { Deliver, DeliveryChange, InterceptedRequest, Interceptor, RequestOutcome } from '../adapter.ts';
import { proxyServer } from '../proxy.ts';
import { type Login, PostgresConnection } from './connection.ts';
import {
  boundValues,
  failing,
  ownStatement,
  serializationError,
  timeoutError,
  withStatementPrefix,
} from './messages.ts';
import { describeSql, isCommit, mayHideWrite, tagOfSuspended } from './statements.ts';

export interface PostgresTarget extends Login {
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
  return proxyServer((client) => new PostgresSession(client, target, interceptor));
}

let connections = 0;

interface Statement extends ReturnType<typeof describeSql> {
  readonly values: readonly string[];
  /** The Query or the Execute that runs it. */
  readonly message: Buffer;
}

/** Makes a step of each request that executes something. A request runs up to a Query, a Sync or a Flush. */
class PostgresSession {
  readonly #target: PostgresTarget;
  readonly #interceptor: Interceptor;
  readonly #connection: PostgresConnection;
  readonly #prepared = new Map<string, string>();
  readonly #portals = new Map<string, { readonly sql: string; readonly values: readonly string[] }>();
  readonly #prefix = `${connections++}_`;
  /** The statements of the open transaction that wrote. */
  #writes: InterceptedRequest[] = [];

  constructor(client: Socket, target: PostgresTarget, interceptor: Interceptor) {
    this.#target = target;
    this.#interceptor = interceptor;
    this.#connection = new PostgresConnection(client, target, interceptor, (messages) => this.#forward(messages));
    this.#connection.server.on('close', () => target.uncommitted.delete(this));
  }

  /** Remembers what is prepared and bound, and gives the statement that a message runs, if it runs one. */
  #follow(message: Buffer): Statement[] {
    const [type, body] = [typeOf(message), message.subarray(headerBytes)];
    const [first = '', second = ''] = stringsIn(body);
    if (type === 'P') this.#prepared.set(first, second);
    if (type === 'B') this.#portals.set(first, { sql: this.#prepared.get(second) ?? '', values: boundValues(body) });
    if (type !== 'Q' && type !== 'E') return [];
    const { sql = '', values = [] } = (type === 'Q' ? { sql: first, values: [] } : this.#portals.get(first)) ?? {};
    return [{ ...describeSql(sql), values, message }];
  }

  async #forward(messages: readonly Buffer[]): Promise<boolean> {
    const connection = this.#connection;
    const statements = messages.flatMap((message) => this.#follow(message));
    const last = messages.at(-1) as Buffer;
    const end = typeOf(last);
    const toBytes = (all: readonly Buffer[]): Buffer =>
      Buffer.concat(this.#target.sharesSession ? all.map((one) => withStatementPrefix(one, this.#prefix)) : all);
    if (end === 'X' || (end === 'H' && (statements.length === 0 || connection.isSkipping))) {
      connection.server.write(toBytes(messages));
      return true;
    }

    const request = this.#describe(statements);
    if (request.action === 'subscribe') this.#interceptor.subscribed(connection);
    const send = (all: readonly Buffer[]): Promise<Buffer[] | undefined> =>
      connection.exchange(toBytes(all), end === 'H' ? statements.length : undefined);
    // A procedure may commit inside itself, which it cannot do in a transaction of ours.
    const isAutocommit =
      connection.isIdle &&
      end !== 'H' &&
      statements.length > 0 &&
      !/(^|; )(begin|start|commit|end|call|do|copy)\b/i.test(request.text);
    let answer: Buffer[] | undefined;
    const deliver: Deliver = async ({ refusal, beforeCommit } = {}) => {
      if (refusal) {
        // A lone Sync runs no statement, so one that fails is put before it.
        const victim = (statements.find(({ role }) => role !== 'framing') ?? statements[0])?.message;
        const sent = send(
          victim ? messages.map((one) => (one === victim ? failing(one) : one)) : [failing(last), last],
        );
        answer = await this.#asRealFailure(await sent, request);
      } else if (beforeCommit && isAutocommit)
        answer = await this.#commitLate(() => send(messages), request, beforeCommit);
      else answer = await send(messages);
      return answer && { ...this.#outcomeOf(request, answer), isAutocommit };
    };
    // A lone Sync commits what was executed before it, unless a BEGIN came first.
    const isStep = statements.length > 0 || (this.#writes.length > 0 && connection.isIdle && messages.length === 1);
    const passed = await (isStep ? this.#interceptor.intercept(request, deliver) : this.#interceptor.awaits(deliver()));
    if (passed && answer) connection.client.write(Buffer.concat(answer));
    return Boolean(passed && answer);
  }

  /** Rewords the error as a time-out or, for a COMMIT, as a serialization failure, which also ends the transaction. */
  async #asRealFailure(answer: Buffer[] | undefined, { action }: InterceptedRequest): Promise<Buffer[] | undefined> {
    const reworded = answer?.map((one) =>
      typeOf(one) !== 'E' ? one : action === 'commit' ? serializationError : timeoutError,
    );
    if (action !== 'commit' || this.#connection.isSkipping) return reworded;
    const ready = (await this.#connection.exchange(query('ROLLBACK')))?.at(-1);
    return ready && reworded?.with(-1, ready);
  }

  /** Runs a statement in a transaction that the worker does not see, so that a second worker can run before it commits. */
  async #commitLate(
    send: () => Promise<Buffer[] | undefined>,
    request: InterceptedRequest,
    beforeCommit: NonNullable<DeliveryChange['beforeCommit']>,
  ): Promise<Buffer[] | undefined> {
    await this.#connection.exchange(ownStatement('BEGIN'));
    const answer = await send();
    if (!answer) return undefined;
    await beforeCommit(this.#outcomeOf(request, answer));
    const ending = (await this.#connection.exchange(ownStatement('COMMIT')))?.filter((one) =>
      'EZ'.includes(typeOf(one)),
    );
    return ending && [...answer.slice(0, -1), ...ending];
  }

  #describe(parts: readonly Statement[]): InterceptedRequest {
    const { peer, isOnlyDatabase } = this.#target;
    const where = { wire: 'postgres', peer, prefix: isOnlyDatabase ? '' : `${peer}: ` };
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
        counters: meant.flatMap(({ counters = [] }) => counters),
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

  #outcomeOf(request: InterceptedRequest, answer: readonly Buffer[]): RequestOutcome {
    const outcome = { found: false, durable: false, result: '', wasRolledBack: false };
    let [hasFailed, rowsSent] = [false, 0];
    const endTransaction = (committed: boolean): void => {
      outcome.durable ||= committed && this.#writes.length > 0;
      this.#writes = [];
    };
    for (const message of answer) {
      const type = typeOf(message);
      if (type === 'D') rowsSent++;
      if (!'CEZs'.includes(type)) continue;
      // A client may ask for the first row only, as asyncpg's `fetchrow` does. The server then suspends the statement,
      // whose writes are all made, and sends no tag.
      const fields =
        type === 's' ? [tagOfSuspended(request.normalized, rowsSent)] : stringsIn(message.subarray(headerBytes));
      const [tag = ''] = fields;
      if (type === 'Z') {
        if (message.toString('latin1', headerBytes) === 'I') endTransaction(!hasFailed);
      } else if (type === 'E') {
        hasFailed = true;
        outcome.result = `error: ${fields.find((field) => field.startsWith('M'))?.slice(1)}`;
      } else if (tag === 'COMMIT') {
        endTransaction(true);
      } else if (tag === 'ROLLBACK') {
        outcome.wasRolledBack = isCommit(request.text.toLowerCase());
        if (outcome.wasRolledBack) outcome.result = 'rolled back';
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
    return { ...outcome, found: outcome.found || outcome.durable || rowsSent > 0 };
  }
}

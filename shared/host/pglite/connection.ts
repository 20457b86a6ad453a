import type { Socket } from 'node:net';
import type { Engine } from './engine.ts';
import type { Borrower, Session } from './session.ts';
import { fatalError, headerBytes, query, typeOf } from './wire.ts';

const defaultMaxSilenceMs = 2_000;

/** Query, Sync, Flush and FunctionCall: the messages after which a client waits. */
const endsRequest = new Set(['Q', 'S', 'H', 'F']);

// COPY FROM STDIN is refused, because PGlite cannot wait for more input in the middle of a statement.
const copyFromClient = /(?:^|;)\s*copy\b[^;]*\bfrom\s+stdin\b/i;
const refuseCopy = query(`DO $$ BEGIN RAISE 'COPY FROM STDIN does not work on an embedded database'; END $$`);

/** A client that has logged in. Its protocol messages are buffered, and reach PGlite only as whole requests. */
export class Connection implements Borrower {
  readonly requests: Buffer[] = [];
  readonly maxSilenceMs: number;
  settingsSql: string;
  readonly #socket: Socket;
  readonly #session: Session;
  /** Tools such as `psql` and `pg_dump` give their name, and may change settings at any time. Nodes do neither. */
  readonly #isTool: boolean;
  #unfinished: Buffer[] = [];

  constructor(socket: Socket, session: Session, parameters: ReadonlyMap<string, string>) {
    const settings = [...(parameters.get('options') ?? '').matchAll(/-c ?([\w.]+)=(\S+)/g)].map((match) =>
      match.slice(1),
    );
    const silence = settings.find(([name]) => name === 'idle_in_transaction_session_timeout')?.[1];
    this.maxSilenceMs =
      Number.parseInt(silence ?? '', 10) * (silence?.match(/\ds$/) ? 1_000 : 1) || defaultMaxSilenceMs;
    this.settingsSql = sqlToSet(settings);
    this.#socket = socket;
    this.#session = session;
    this.#isTool = parameters.has('application_name');
    socket.once('close', () => this.#leave());
  }

  receive(message: Buffer): void {
    const type = typeOf(message);
    if (type === 'X') this.#socket.end();
    const refused = type === 'Q' && copyFromClient.test(message.toString('utf8', headerBytes));
    this.#unfinished.push(refused ? refuseCopy : message);
    if (!endsRequest.has(type)) return;
    this.requests.push(Buffer.concat(this.#unfinished));
    this.#unfinished = [];
  }

  /** Asks PGlite to run the buffered requests. Call it after a batch of `receive`, so that they run together. */
  flush(): void {
    if (this.requests.length > 0) this.#session.ask(this);
  }

  answer(messages: Buffer[]): void {
    if (this.#socket.writable) this.#socket.write(Buffer.concat(messages));
  }

  afterTurn(engine: Engine): void {
    if (!this.#isTool) return;
    const changed = engine.run(
      `SELECT name, setting FROM pg_catalog.pg_settings WHERE source = 'session' AND name NOT LIKE 'transaction%'`,
    );
    // The SQL comment makes this text unique, so the session is always reset before another connection uses it.
    this.settingsSql = `${sqlToSet(changed)} -- ${this.#socket.remotePort}`;
  }

  evict(): void {
    const text = 'terminating connection: an embedded database has one session, and this open transaction held it up';
    this.#socket.end(fatalError('25P03', text));
    this.#leave();
  }

  #leave(): void {
    this.#session.leave(this);
    // Tools such as `pg_dump` prepare statements by name. Drop those, or the next run would find the names taken.
    if (this.#isTool) this.#session.whenFree((engine) => engine.exchange(query('DEALLOCATE ALL')));
  }
}

function sqlToSet(settings: readonly string[][]): string {
  const literal = (text: string): string => `E'${text.replace(/['\\]/g, '\\$&')}'`;
  // Time-out settings are not passed on, because a time-out would end the single session that all connections share.
  const calls = settings
    .filter(([name = '']) => !/_timeout$|_check_interval$/.test(name))
    .map((setting) => `pg_catalog.set_config(${setting.map(literal).join(', ')}, false)`);
  return `RESET ROLE; RESET ALL; SELECT ${calls.join(', ')}`;
}

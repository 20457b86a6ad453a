import type { Engine } from './engine.ts';
import { encode, headerBytes, query, typeOf } from './wire.ts';

/** One connection's view of the session that all share. */
export interface Borrower {
  /** Each ends with the message that asks for an answer. */
  readonly requests: Buffer[];
  /** SQL that puts this connection's settings in force. */
  settingsSql: string;
  /** How long it may sit silent in a transaction while others wait. */
  readonly maxSilenceMs: number;
  answer(messages: Buffer[]): void;
  /** Called outside any transaction, while the session still has this connection's settings. */
  afterTurn(engine: Engine): void;
  evict(): void;
}

/**
 * PGlite has one session. It is lent to one connection at a time, from its first request until no
 * transaction is open, so connections take turns and never see each other's unfinished work.
 */
export class Session {
  readonly #engine: Engine;
  readonly #listeners = new Set<Borrower>();
  /** In order of arrival. */
  readonly #waiting = new Set<Borrower>();
  readonly #backgroundTasks = new Set<(engine: Engine) => void>();
  #holder: Borrower | undefined;
  #settingsSql: string | undefined;
  #eviction: NodeJS.Timeout | undefined;
  #requestsServed = 0;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  get requestsServed(): number {
    return this.#requestsServed;
  }

  /** Says that the borrower has requests. */
  ask(borrower: Borrower): void {
    if (borrower === this.#holder) this.#serve(borrower);
    else this.#waiting.add(borrower);
    this.#lendOn();
  }

  /** Removes a connection that has ended, and rolls back any transaction that it left open. */
  leave(borrower: Borrower): void {
    this.#waiting.delete(borrower);
    this.#listeners.delete(borrower);
    if (borrower !== this.#holder) return;
    // After an error, PostgreSQL ignores everything up to a Sync. Before one, a Sync would commit.
    for (const request of [query('ROLLBACK'), encode('S'), query('ROLLBACK')]) this.#engine.exchange(request);
    this.#settingsSql = undefined;
    this.#holder = undefined;
    this.#callOffEviction();
    this.#lendOn();
  }

  /** Runs the bridge's own work between two borrowers: at once, if nobody holds the session. */
  whenFree(work: (engine: Engine) => void): void {
    this.#backgroundTasks.add(work);
    this.#lendOn();
  }

  #doBackgroundTasks(): void {
    if (this.#holder || this.#backgroundTasks.size === 0) return;
    this.#engine.run('RESET ROLE; RESET ALL');
    this.#settingsSql = undefined;
    for (const work of this.#backgroundTasks) work(this.#engine);
    this.#backgroundTasks.clear();
  }

  #lendOn(): void {
    this.#doBackgroundTasks();
    for (const next of this.#waiting) {
      if (this.#holder) break;
      this.#waiting.delete(next);
      this.#serve(next);
    }
    if (this.#holder && this.#waiting.size > 0) this.#eviction ??= this.#scheduleEviction(this.#holder);
  }

  #serve(borrower: Borrower): void {
    this.#callOffEviction();
    if (!this.#holder && this.#settingsSql !== borrower.settingsSql) this.#engine.exchange(query(borrower.settingsSql));
    this.#holder = borrower;
    const answers: Buffer[] = [];
    for (const request of borrower.requests.splice(0)) {
      this.#requestsServed += 1;
      for (const message of this.#engine.exchange(request)) {
        if (typeOf(message) === 'A') for (const listener of this.#listeners) listener.answer([message]);
        else answers.push(message);
        if (typeOf(message) === 'C' && message.includes('LISTEN', headerBytes)) this.#listeners.add(borrower);
      }
    }
    borrower.answer(answers);
    if (!isIdle(answers.at(-1))) return;
    borrower.afterTurn(this.#engine);
    this.#settingsSql = borrower.settingsSql;
    this.#holder = undefined;
  }

  #scheduleEviction(holder: Borrower): NodeJS.Timeout {
    // If this process was busy, the holder's next request may be in the socket. It is read before an immediate runs.
    const timer: NodeJS.Timeout = setTimeout(
      () => setImmediate(() => this.#eviction === timer && holder.evict()),
      holder.maxSilenceMs,
    );
    return timer;
  }

  #callOffEviction(): void {
    clearTimeout(this.#eviction);
    this.#eviction = undefined;
  }
}

/** Whether this is a ReadyForQuery that reports no open transaction. */
function isIdle(message: Buffer | undefined): boolean {
  return message !== undefined && typeOf(message) === 'Z' && message.toString('latin1', headerBytes) === 'I';
}

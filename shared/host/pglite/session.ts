import type { Engine } from './engine.ts';
import { encode, headerBytes, query, typeOf } from './wire.ts';

/** A client connection, which borrows PGlite's one session whenever it has requests to run. */
export interface Borrower {
  /** The requests that wait to be run. Each ends with a protocol message that asks for an answer, such as Sync. */
  readonly requests: Buffer[];
  /** SQL that puts this connection's settings in force. */
  settingsSql: string;
  /** How long this connection may sit idle in a transaction while others wait, before it is disconnected. */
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
  /** The connections that wait for the session, in order of arrival. */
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

  /**
   * Runs this connection's requests now if the session is free or already its own, and otherwise when its turn comes.
   */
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
    // After an error, PostgreSQL ignores everything until a Sync ('S'). With no error, a Sync would commit. So roll
    // back both before and after the Sync.
    for (const request of [query('ROLLBACK'), encode('S'), query('ROLLBACK')]) this.#engine.exchange(request);
    this.#settingsSql = undefined;
    this.#holder = undefined;
    this.#callOffEviction();
    this.#lendOn();
  }

  /** Runs maintenance work as soon as no connection holds the session, which may be at once. */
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
    // If this process was busy, the holder's next request may be unread in its socket. `setImmediate` lets it be read.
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

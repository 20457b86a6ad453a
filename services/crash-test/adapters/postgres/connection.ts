import type { Socket } from 'node:net';
import { encode, encryptionRequests, fatalError, MessageReader, typeOf } from '../../../../shared/host/pglite/wire.ts';
import type { Interceptor } from '../adapter.ts';
import { ProxiedConnection } from '../proxy.ts';
import { asksForPassword, greetingFor } from './messages.ts';

/** PostgreSQL's own limits. With them, a damaged length is refused at once, and not waited for. */
const maxBytes = { short: 10_000, long: 2 ** 30 };
const cancelRequest = 80_877_102;

/** The types of a client's messages: the short ones, the long ones, those that end a request, and those of a COPY's data. */
const types = { short: 'DECSHXcfp', long: 'QPBFd', ending: 'QSHFXdcf', copy: 'dcf' };

export interface Login {
  readonly url: string;
  readonly peer: string;
  /** The proxy gives the password, so any user and password will do. That is safe only on a port inside a sandbox. */
  readonly admitsAnyone: boolean;
}

/** Handles the messages of one request, and resolves to whether the connection goes on. */
type OnRequest = (messages: Buffer[]) => Promise<boolean>;

/** Logs a client in, cuts what it sends into requests, and exchanges one at a time with the server. */
export class PostgresConnection extends ProxiedConnection {
  /** After an error, the server ignores everything up to a Sync. */
  isSkipping = false;
  /** The server's last word was that no transaction is open. */
  isIdle = true;
  readonly #login: Login;
  readonly #interceptor: Interceptor;
  readonly #onRequest: OnRequest;
  /** What the client has sent, and no request has taken yet. */
  readonly #inbox: Buffer[] = [];
  #greeted = false;
  #loggedIn = (): void => {};
  /** Takes the server's messages while an answer is awaited, and nothing if the server hangs up. */
  #collect: ((message?: Buffer) => void) | undefined;
  /** Set while the server awaits the data of a COPY. */
  #forwardCopyData: (() => void) | undefined;

  constructor(client: Socket, login: Login, interceptor: Interceptor, onRequest: OnRequest) {
    super(client, login.url);
    this.#login = login;
    this.#interceptor = interceptor;
    this.#onRequest = onRequest;
    this.#read(client, (message) => this.#fromClient(message));
    this.#read(this.server, (message) => this.#fromServer(message));
    this.server.on('close', () => {
      this.#loggedIn();
      this.#collect?.();
    });
  }

  /** The answer ends with ReadyForQuery or, after a Flush, when `executions` have ended. There is none if the server hangs up. */
  exchange(request: Buffer, executions?: number): Promise<Buffer[] | undefined> {
    return new Promise((resolve) => {
      if (!this.server.writable) return resolve(undefined);
      const answer: Buffer[] = [];
      let awaitsReady = executions === undefined;
      let left = executions ?? 0;
      const forwardCopyData = (): void => {
        for (let message = this.#inbox.shift(); message; message = this.#inbox.shift()) {
          this.server.write(message);
          // After a Query the data ends the COPY. Otherwise the client goes on to send a second Sync, or a Flush.
          if (!(typeOf(request) === 'Q' ? 'cf' : 'SH').includes(typeOf(message))) continue;
          awaitsReady = typeOf(message) !== 'H';
          left = 1;
          this.#forwardCopyData = undefined;
          return;
        }
      };
      this.#collect = (message) => {
        const type = message ? typeOf(message) : 'Z';
        if (message) answer.push(message);
        if (type === 'G' || (type === 'E' && this.#forwardCopyData)) this.client.write(Buffer.concat(answer.splice(0)));
        if (type === 'G') {
          this.#forwardCopyData = forwardCopyData;
          forwardCopyData();
        }
        if (type === 'C' || type === 'I' || type === 's') left--;
        if (type !== 'Z' && (awaitsReady || (left > 0 && type !== 'E'))) return;
        this.#collect = this.#forwardCopyData = undefined;
        resolve(message && answer);
      };
      this.server.write(request);
    });
  }

  #read(socket: Socket, onMessage: (message: Buffer) => void): void {
    const reader = new MessageReader();
    const next = (): Buffer | undefined => {
      const { nextType } = reader;
      if (nextType === undefined) return undefined;
      if (!this.#greeted) return reader.next(false, maxBytes.short);
      if (socket === this.server || types.long.includes(nextType)) return reader.next(true, maxBytes.long);
      if (types.short.includes(nextType)) return reader.next(true, maxBytes.short);
      throw new RangeError(`A message of the type ${nextType}`);
    };
    socket.on('data', (chunk) => {
      reader.add(chunk);
      try {
        for (let message = next(); message; message = next()) onMessage(message);
      } catch {
        this.#refuseBytes();
      }
    });
  }

  #refuseBytes(): boolean {
    return this.refuse(fatalError('08P01', "the crash tester's proxy cannot read this as PostgreSQL's protocol"));
  }

  #fromServer(message: Buffer): void {
    const type = typeOf(message);
    if (this.#login.admitsAnyone && asksForPassword(message))
      return void this.server.write(encode('p', `${new URL(this.#login.url).password}\0`));
    if (type === 'E' || type === 'Z') this.isSkipping = type === 'E';
    if (type === 'Z') {
      this.isIdle = message.toString('latin1', message.length - 1) === 'I';
      this.#loggedIn();
    }
    if (this.#collect) this.#collect(message);
    else this.client.write(message);
  }

  #fromClient(message: Buffer): void {
    if (!this.#greeted) return this.#greet(message);
    const type = typeOf(message);
    if (type === 'p') return void this.server.write(message);
    this.#inbox.push(message);
    this.#forwardCopyData?.();
    if (types.ending.includes(type)) this.enqueue(() => this.#takeRequest().catch(() => this.#refuseBytes()));
  }

  #greet(message: Buffer): void {
    const code = message.readInt32BE(4);
    if (encryptionRequests.includes(code)) return void this.client.write('N');
    const loggedIn = this.#interceptor.awaits(new Promise<void>((resolve) => (this.#loggedIn = resolve)));
    this.#greeted = true;
    this.#interceptor.connected(this.#login.peer);
    this.server.write(code === cancelRequest ? message : greetingFor(new URL(this.#login.url), message));
    this.enqueue(() => loggedIn.then(() => true));
  }

  async #takeRequest(): Promise<boolean> {
    const messages = this.#inbox.splice(0, this.#inbox.findIndex((one) => types.ending.includes(typeOf(one))) + 1);
    const last = messages.at(-1);
    if (last && !types.copy.includes(typeOf(last))) return this.#onRequest(messages);
    // There is no request here. Either `exchange` has already passed the messages on as the data of a COPY, or they are
    // the rest of the data of a COPY that has failed, which the server ignores.
    this.server.write(Buffer.concat(messages));
    return true;
  }
}

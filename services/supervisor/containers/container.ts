import { connect } from 'node:net';
import type { Remedy } from '../../../shared/model/faults.ts';
import { Silence } from '../../../shared/runtime/silence.ts';

const answerWithinMs = 1_000;
const defaultPorts: Readonly<Record<string, number>> = { 'http:': 80, 'redis:': 6379, 'rediss:': 6379 };
const postgresPort = 5432;

/** The `docker compose` command that fixes each state that a container can be stuck in. */
const cures = { stopped: 'start', paused: 'unpause', unreachable: 'restart' } as const;

type SickState = keyof typeof cures;

export interface Ailment {
  readonly state: SickState;
  readonly remedy: Remedy;
}

/** Finds out the state of another container by connecting to it, since there is no Docker socket to ask. */
export class Container {
  readonly #subject: string;
  readonly #url: URL;
  readonly #silence = new Silence(() => this.#examine());
  #state: SickState | undefined;

  /** `subject` names what runs in the container, for messages. The URL's host is the name of its Compose service. */
  constructor(subject: string, url: string) {
    this.#subject = subject;
    this.#url = new URL(url);
  }

  /**
   * Finds out whether the container is stopped, paused or unreachable. The first look at a new problem takes about a
   * second.
   */
  async ailment(): Promise<Ailment | undefined> {
    if (!this.#state) await this.#examine().catch(() => this.#silence.notice());
    return this.knownAilment();
  }

  /**
   * Gives the problem that was found earlier, if it is still there. It makes no request while the container is known to
   * be healthy.
   */
  async knownAilment(): Promise<Ailment | undefined> {
    const state = (await this.#silence.lasts()) && this.#state;
    if (!state) return undefined;
    const command = `docker compose ${cures[state]} ${this.#url.hostname}`;
    return { state, remedy: { problem: `The container of ${this.#subject} is ${state}.`, command } };
  }

  async #examine(): Promise<void> {
    this.#state = await this.#knock();
    if (this.#state) throw new Error(this.#state);
  }

  /**
   * Probes the container by connecting and hanging up. A stopped container's name does not resolve. A paused one
   * accepts the connection, since the kernel does that, but never hangs up in return.
   */
  #knock(): Promise<SickState | undefined> {
    const { hostname: host, port, protocol } = this.#url;
    return new Promise((resolve) => {
      let ifSilent: SickState = 'stopped';
      const socket = connect({ host, port: Number(port) || (defaultPorts[protocol] ?? postgresPort) }).resume();
      socket.once('connectionAttempt', () => {
        // After some hundreds of connections, the kernel accepts no more for a paused container.
        ifSilent = this.#state === 'paused' ? 'paused' : 'unreachable';
      });
      socket.once('connect', () => {
        ifSilent = 'paused';
        socket.end();
      });
      socket.once('end', () => resolve(undefined)).on('error', () => resolve('stopped'));
      socket.setTimeout(answerWithinMs, () => {
        socket.destroy();
        resolve(ifSilent);
      });
    });
  }
}

import { signal } from '@preact/signals';
import type { Commands, OutboxPage, Update } from '../../../shared/api/live.ts';
import type { ClientOptions } from '../../../shared/client/transport.ts';
import type { LiveClient } from '../../../shared/live/live-network.ts';

export type ConnectionState = 'connecting' | 'live' | 'lost' | 'full' | 'locked';

export interface SourceListener {
  update(update: Update): void;
  connection(connection: ConnectionState): void;
}

export type Patience = Pick<ClientOptions, 'retryForMs' | 'onRetry' | 'signal'>;

/** Where the page's network is: behind a console, or in the simulator in this tab. */
export interface Source {
  readonly isSimulated: boolean;
  /** Returns a function that stops following. */
  follow(listener: SourceListener): () => void;
  /** It never retries unless asked to: sending a request again is something that the user does, and watches. */
  client(patience?: Patience): LiveClient;
  tell<Name extends keyof Commands>(name: Name, body: Commands[Name]): Promise<void>;
  /** The newest rows, or those up to a number. */
  outbox(queue: string, through: number | undefined): Promise<OutboxPage>;
}

/** The simulator, with the runs of the chapters, once it has been loaded. */
export const simulator = signal<typeof import('./simulated-source.ts')>();

/** Set before anything that uses it is drawn. */
export let source: Source;

export function setSource(chosen: Source): void {
  source = chosen;
}

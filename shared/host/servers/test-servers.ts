export type ServerBackend = 'servers' | 'containers' | 'embedded';

export interface TestServer {
  /** Includes the password, and stays the same across restarts. */
  readonly url: string;
  /** SIGKILL. It stays down until `start`. */
  crash(): Promise<void>;
  /** Resolves once it takes connections. */
  start(): Promise<void>;
  /** Crashes it and starts it again. */
  restart(): Promise<void>;
}

export interface ThrowAwayServers {
  readonly backend: ServerBackend;
  readonly postgres: TestServer;
  readonly redis: readonly TestServer[];
  close(): Promise<void>;
}

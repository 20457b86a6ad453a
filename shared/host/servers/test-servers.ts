export type ServerBackend = 'servers' | 'containers' | 'embedded';

export interface TestServer {
  /** The connection URL. It includes the password, and stays the same across restarts. */
  readonly url: string;
  /** Kills the server with SIGKILL. It stays down until `start` is called. */
  crash(): Promise<void>;
  /** Starts the server, and resolves once it accepts connections. */
  start(): Promise<void>;
  /** Kills the server and starts it again. */
  restart(): Promise<void>;
}

export interface ThrowAwayServers {
  readonly backend: ServerBackend;
  readonly postgres: TestServer;
  readonly redis: readonly TestServer[];
  close(): Promise<void>;
}

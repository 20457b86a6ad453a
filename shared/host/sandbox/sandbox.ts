import type { Server, Socket } from 'node:net';
import { UsageError } from '../../model/errors.ts';

// A sandbox keeps somebody else's program away from the machine's ports, its Unix sockets and the network. The program
// reaches only the servers that have been exposed to it. The crash tester and the labs' graders both use this.

export type Command = readonly [file: string, ...args: string[]];

/** The place in which one command runs, with all the processes that it starts. */
export interface Sandbox extends Pick<Sandboxes, 'hasOwnPorts'> {
  /**
   * Lets the sandboxed command reach `server`. Resolves to the port on 127.0.0.1 that the command must connect to.
   * A `name` keeps its port when a command is started again, so a URL that one process stores works in the next.
   */
  expose(server: Server, name?: string): Promise<number>;
  /** Like `expose`, but at a given port of `localhost`. Where commands share the machine's ports, it does nothing. */
  exposeAt(server: Server, port: number): Promise<void>;
  /** A port on which the command may listen: the one that it insists on, or else an unused one. */
  reservePort(wanted?: number): Promise<number>;
  /** Connects to a port on which the command listens. Gives nothing if it does not listen there. */
  connect(port: number): Promise<Socket | undefined>;
  /** Wraps `command` in the command line that runs it inside the sandbox. */
  enter(command: Command, cwd: string): Command;
  /** Stops exposing servers to this sandbox. Call this once the command has ended. */
  release(): void;
}

/** Makes the sandboxes of one test. */
export interface Sandboxes {
  /** Whether `blocked` can list the connections that the commands tried. They are blocked either way. */
  readonly seesAttempts: boolean;
  /** Whether each command has ports of its own, which nothing outside its sandbox can reach. */
  readonly hasOwnPorts: boolean;
  /** `earlier` is the sandbox of the same command, if this one is for its restart or for a second copy of it. */
  open(earlier?: Sandbox): Promise<Sandbox>;
  /** What the commands have tried to reach so far: `host:port`, a host's name, or the path of a Unix socket. */
  blocked(): Promise<string[]>;
  close(): Promise<void>;
}

export interface SandboxOptions {
  /** Whether to record the blocked connections. On Linux that needs the programs `ip` and `nft`. */
  readonly recordsAttempts: boolean;
  /** The project's folder, and paths that its settings name. These are searched for Unix sockets to hide. */
  readonly paths: readonly string[];
  /** Names that stand for `localhost` inside a sandbox that has its own ports. */
  readonly hosts?: readonly string[];
}

/** This machine cannot make a sandbox. The message names the cause and the cure. */
export class NoSandbox extends UsageError {}

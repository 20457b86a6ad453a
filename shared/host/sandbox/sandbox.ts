import type { Server, Socket } from 'node:net';
import { UsageError } from '../../model/errors.ts';

// A sandbox keeps somebody else's program away from the machine's ports, its Unix sockets and the network. The program
// reaches only the servers that have been exposed to it. The crash tester and the labs' graders both use this.

export type Command = readonly [file: string, ...args: string[]];

/** The place in which one command runs, with all the processes that it starts. */
export interface Sandbox {
  /** Hands `server` the connections that are made, inside, to the port of 127.0.0.1 that this resolves to. */
  expose(server: Server): Promise<number>;
  /** The same for a given port of `localhost`. Where commands share the machine's ports, this does nothing. */
  exposeAt(server: Server, port: number): Promise<void>;
  /** A port on which the command may listen: the one that it insists on, or else an unused one. */
  reservePort(wanted?: number): Promise<number>;
  /** Connects to a port on which the command listens. Gives nothing if it does not listen there. */
  connect(port: number): Promise<Socket | undefined>;
  /** The command line that runs `command` inside. */
  enter(command: Command, cwd: string): Command;
  /** Stops exposing its servers. Call this once the command has ended. */
  release(): void;
}

/** Makes the sandboxes of one test. */
export interface Sandboxes {
  /** Whether `blocked` can tell what the commands tried. Blocking does not depend on it. */
  readonly seesAttempts: boolean;
  /** Whether each command has ports of its own, which nothing outside its sandbox can reach. */
  readonly hasOwnPorts: boolean;
  open(): Promise<Sandbox>;
  /** What the commands have tried to reach so far: `host:port`, a host's name, or the path of a Unix socket. */
  blocked(): Promise<string[]>;
  close(): Promise<void>;
}

export interface SandboxOptions {
  /** Records what is blocked, which on Linux takes the programs `ip` and `nft`. */
  readonly recordsAttempts: boolean;
  /** The project's folder, and paths that its settings name. These are searched for Unix sockets to hide. */
  readonly paths: readonly string[];
  /** Names that stand for `localhost` inside a sandbox that has its own ports. */
  readonly hosts?: readonly string[];
}

/** This machine cannot make a sandbox. The message names the cause and the cure. */
export class NoSandbox extends UsageError {}

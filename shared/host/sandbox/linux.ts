import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { basename, join } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { packageRoot } from '../../runtime/package-root.ts';
import { apartFromTerminal } from '../processes/child.ts';
import { loopback } from '../processes/free-port.ts';
import type { NamespaceAnswer, NamespaceRequest } from './namespace-main.ts';
import { type Command, NoSandbox, type Sandbox, type Sandboxes, type SandboxOptions } from './sandbox.ts';
import { nextUnusedPort } from './shared-network.ts';
import { belongsToSystem, currentSockets, ownFolderPrefix, socketsUnder } from './unix-sockets.ts';

export const isRoot = process.getuid?.() === 0;

/**
 * Gives each command a network namespace to itself, and so ports of its own. Making one takes as long as starting Node,
 * so a namespace is used again once its command has ended.
 */
export class LinuxSandboxes implements Sandboxes {
  readonly seesAttempts: boolean;
  readonly hasOwnPorts = true;
  readonly #folder: string;
  readonly #hosts: readonly string[];
  readonly #paths: readonly string[];
  readonly #candidates: readonly string[];
  readonly #namespaces: Namespace[] = [];
  readonly #idle: Namespace[] = [];
  /** Stand-ins for the machine's Unix sockets, by the path that each hides. They record a connection and close it. */
  readonly #decoys = new Map<string, Promise<Server>>();
  readonly #blockedSockets = new Set<string>();
  readonly #portsByName = new Map<string, Promise<number>>();

  /** `folder` is an empty one, for this object's own sockets and files. */
  constructor(folder: string, { recordsAttempts, paths, hosts = [] }: SandboxOptions) {
    this.#hosts = hosts;
    this.seesAttempts = recordsAttempts;
    this.#folder = folder;
    this.#paths = paths;
    this.#candidates = socketsUnder(paths);
  }

  async open(): Promise<Sandbox> {
    const namespace = await this.#idleNamespace();
    const listeners: Server[] = [];
    const own = (port: number): number => {
      namespace.ownAddresses.add(`localhost:${port}`);
      return port;
    };
    const expose = async (server: Server, port?: number): Promise<number> => {
      const listener = (await namespace.ask({ type: 'listen', port })).socket as Server;
      listeners.push(listener.on('connection', (socket) => server.emit('connection', socket.setNoDelay())));
      return own((listener.address() as AddressInfo).port);
    };
    return {
      hasOwnPorts: true,
      expose: async (server, name) => expose(server, name === undefined ? undefined : await this.#portOf(name)),
      exposeAt: async (server, port) => void (await expose(server, port)),
      reservePort: async (wanted) => own(wanted ?? (await nextUnusedPort())),
      connect: async (port) => (await namespace.ask({ type: 'connect', port })).socket as Socket | undefined,
      enter: (command, cwd) => namespace.enter(command, cwd),
      release: () => {
        for (const listener of listeners) listener.close();
        this.#idle.push(namespace);
      },
    };
  }

  #portOf(name: string): Promise<number> {
    const port = this.#portsByName.get(name) ?? nextUnusedPort();
    this.#portsByName.set(name, port);
    return port;
  }

  async blocked(): Promise<string[]> {
    if (!this.seesAttempts) return [];
    const ofNamespaces = await Promise.all(this.#namespaces.map((namespace) => namespace.blocked()));
    return [...new Set([...ofNamespaces.flat(), ...this.#blockedSockets])].sort();
  }

  async close(): Promise<void> {
    await Promise.all(this.#namespaces.map((namespace) => namespace.close()));
    for (const decoy of this.#decoys.values()) (await decoy).close();
  }

  /** Gives a namespace for the next command, in which every Unix socket that the machine has now is hidden. */
  async #idleNamespace(): Promise<Namespace> {
    const namespace = this.#idle.pop() ?? (await this.#newNamespace());
    const paths = currentSockets(this.#candidates).filter(
      (path) => !path.startsWith(ownFolderPrefix) || this.#paths.includes(path),
    );
    const covers = await Promise.all(paths.map(async (path) => ({ path, by: await this.#coverFor(path) })));
    await namespace.ask({ type: 'hide', covers, folder: this.#folder });
    return namespace;
  }

  async #newNamespace(): Promise<Namespace> {
    const mounts: string[] = [];
    if (this.seesAttempts && existsSync('/etc/resolv.conf'))
      mounts.push(...this.#replace('/etc/resolv.conf', `nameserver ${loopback}\nsearch .\n`));
    if (this.#hosts.length > 0)
      mounts.push(
        ...this.#replace('/etc/hosts', `${loopback} ${this.#hosts.join(' ')}\n${readFileSync('/etc/hosts', 'utf8')}`),
      );
    const namespace = new Namespace(mounts);
    await namespace.start(this.seesAttempts);
    this.#namespaces.push(namespace);
    return namespace;
  }

  /** The file that a command finds in place of this socket. */
  async #coverFor(path: string): Promise<string> {
    if (belongsToSystem(path)) return '/dev/null';
    const decoy = this.#decoys.get(path) ?? this.#startDecoy(path);
    this.#decoys.set(path, decoy);
    return (await decoy).address() as string;
  }

  async #startDecoy(path: string): Promise<Server> {
    const decoy = createServer((socket) => {
      this.#blockedSockets.add(path);
      socket.destroy();
    });
    await once(decoy.listen(join(this.#folder, `decoy-${this.#decoys.size}`)), 'listening');
    return decoy;
  }

  /** The arguments that make bubblewrap show `content` in place of one of the system's files. */
  #replace(path: string, content: string): string[] {
    const file = join(this.#folder, basename(path));
    if (!existsSync(file)) writeFileSync(file, content);
    return ['--ro-bind', file, realpathSync(path)];
  }
}

/** A network and a mount namespace, which bubblewrap makes and `namespace-main.ts` keeps open. */
class Namespace {
  /** The addresses given to commands. A refused connection to one was only badly timed, so it is not reported. */
  readonly ownAddresses = new Set<string>();
  readonly #child: ChildProcess;
  readonly #failed: Promise<never>;
  readonly #waiting = new Map<number, (answer: NamespaceAnswer) => void>();
  #requests = 0;
  #pid = 0;

  constructor(mounts: readonly string[]) {
    const rights = ['CAP_NET_ADMIN', 'CAP_NET_BIND_SERVICE', 'CAP_SYS_ADMIN'].flatMap((right) => ['--cap-add', right]);
    const program = [process.execPath, join(packageRoot, 'dist/shared/host/sandbox/namespace-main.js')];
    this.#child = spawn('bwrap', ['--unshare-net', '--dev-bind', '/', '/', ...mounts, ...rights, ...program], {
      ...apartFromTerminal,
      env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin`, LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.#child.on('message', ({ id, ...answer }: NamespaceAnswer & { id: number }, socket) => {
      this.#waiting.get(id)?.({ ...answer, socket: socket as NamespaceAnswer['socket'] });
      this.#waiting.delete(id);
    });
    const ended = Promise.all([text(this.#child.stderr as Readable), once(this.#child, 'exit')]).then(
      ([errors]) => errors.trim().split('\n')[0] || 'its first process was killed',
      () => 'bwrap is not installed',
    );
    this.#failed = ended.then((cause) => Promise.reject(new NoSandbox(cause)));
    this.#failed.catch(() => {});
  }

  async start(recordsAttempts: boolean): Promise<void> {
    this.#pid = (await this.ask({ type: 'start', recordsAttempts })).pid as number;
  }

  ask(request: NamespaceRequest): Promise<NamespaceAnswer> {
    const id = this.#requests++;
    const answered = new Promise<NamespaceAnswer>((resolve) => this.#waiting.set(id, resolve));
    this.#child.send?.({ id, request }, () => {});
    return Promise.race([answered, this.#failed]);
  }

  /**
   * `nsenter` execs the command, which so stays our child. It resets the working directory, so a shell sets it again.
   */
  enter(command: Command, cwd: string): Command {
    const asUser = isRoot ? [] : ['--user', '--preserve-credentials'];
    const inFolder = ['/bin/sh', '-c', 'cd "$0" && exec "$@"', cwd];
    return ['nsenter', `--target=${this.#pid}`, ...asUser, '--net', '--mount', ...inFolder, ...command];
  }

  async blocked(): Promise<string[]> {
    const { blocked = [] } = await this.ask({ type: 'blocked' });
    return blocked.filter((address) => !this.ownAddresses.has(address));
  }

  async close(): Promise<void> {
    if (this.#child.connected) this.#child.disconnect();
    await this.#failed.catch(() => {});
  }
}

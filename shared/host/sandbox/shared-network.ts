import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { listenOnFreePort, loopback } from '../processes/free-port.ts';
import type { Command, Sandbox, Sandboxes } from './sandbox.ts';

// Commands that share the machine's ports, because the system has no network namespaces or the user wants no sandbox.

/** Runs commands as they are, with no sandbox. */
export const unconfined: Sandboxes = onSharedNetwork((command) => command);

/** macOS refuses each connection that the profile does not allow, but does not tell us of it. */
export const macosSandboxes: Sandboxes = onSharedNetwork((command, ports) => {
  const allowed = ports.map((port) => `(allow network-outbound (remote ip "localhost:${port}"))`);
  const profile = ['(version 1)', '(allow default)', '(deny network-outbound)', ...allowed].join('\n');
  return ['/usr/bin/sandbox-exec', '-p', profile, ...command];
});

function onSharedNetwork(confine: (command: Command, allowedPorts: readonly number[]) => Command): Sandboxes {
  const namedServersOf = new WeakMap<Sandbox, Map<string, { readonly server: Server; readonly port: number }>>();
  const open = async (earlier?: Sandbox): Promise<Sandbox> => {
    const servers: Server[] = [];
    const named = new Map(earlier && namedServersOf.get(earlier));
    // While the earlier command runs, its ports cannot be taken over, but a URL that it has stored must work all the same.
    const ports = [...named.values()].map(({ port }) => port);
    const allow = (port: number): number => {
      ports.push(port);
      return port;
    };
    const sandbox: Sandbox = {
      hasOwnPorts: false,
      async expose(server, name) {
        servers.push(server);
        if (name === undefined) return allow(await listenOnFreePort(server));
        const before = named.get(name);
        const port = before && !before.server.listening ? before.port : await nextUnusedPort();
        await once(server.listen(port, loopback), 'listening');
        named.set(name, { server, port });
        return allow(port);
      },
      exposeAt: async () => {},
      reservePort: async (wanted) => allow(wanted ?? (await nextUnusedPort())),
      connect: connectTo,
      enter: (command) => confine(command, ports),
      release() {
        for (const server of servers) server.close();
      },
    };
    namedServersOf.set(sandbox, named);
    return sandbox;
  };
  return { seesAttempts: false, hasOwnPorts: false, open, blocked: async () => [], close: async () => {} };
}

/** A program that listens on "localhost" may have taken either of its two addresses. */
export async function connectTo(port: number): Promise<Socket | undefined> {
  for (const host of [loopback, '::1']) {
    const socket = connect({ port, host, noDelay: true });
    if (await once(socket, 'connect').catch(() => false)) return socket;
  }
  return undefined;
}

// These ports lie below those that the system assigns, so none is given away before the command listens on it.
const portRange = { first: 12_000, count: 20_000 };
let nextPort = randomInt(portRange.count);

export async function nextUnusedPort(): Promise<number> {
  for (;;) {
    const port = portRange.first + (nextPort++ % portRange.count);
    const server = createServer().listen(port);
    if (await once(server, 'listening').catch(() => false)) return once(server.close(), 'close').then(() => port);
  }
}

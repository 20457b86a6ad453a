import { execFileSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import { hostname } from 'node:os';
import { decode, encode, RECURSION_AVAILABLE } from 'dns-packet';
import { listenOnFreePort, loopback } from '../processes/free-port.ts';
import { connectTo } from './shared-network.ts';
import { type Cover, hideSockets } from './unix-sockets.ts';

// The first process in a Linux network namespace. A socket stays in the namespace in which it was made, whoever holds
// it. So this process makes sockets and passes them to its parent, and no byte has to be relayed.

export type NamespaceRequest =
  | { readonly type: 'start'; readonly recordsAttempts: boolean }
  | { readonly type: 'hide'; readonly covers: readonly Cover[]; readonly folder: string }
  | { readonly type: 'listen'; readonly port?: number | undefined }
  | { readonly type: 'connect'; readonly port: number }
  | { readonly type: 'blocked' };

export interface NamespaceAnswer {
  readonly pid?: number;
  readonly blocked?: readonly string[];
  readonly socket?: Server | Socket | undefined;
}

/**
 * Every address is made local, so a connection to any of them stays in the namespace and is refused there. The rules
 * record each refusal, which is a reset with sequence number 0, and each packet that was meant for another machine.
 */
const recordingRules = `
  table inet sandbox {
    set ipv4 { type ipv4_addr . inet_service; flags dynamic; size 256; }
    set ipv6 { type ipv6_addr . inet_service; flags dynamic; size 256; }
    chain output {
      type filter hook output priority 0;
      tcp flags == rst|ack tcp sequence 0 add @ipv4 { ip saddr . tcp sport }
      tcp flags == rst|ack tcp sequence 0 add @ipv6 { ip6 saddr . tcp sport }
      tcp flags == syn ip daddr != 127.0.0.0/8 add @ipv4 { ip daddr . tcp dport }
      udp dport 53 accept
      udp sport 53 accept
      add @ipv4 { ip daddr . udp dport }
      add @ipv6 { ip6 daddr . udp dport }
    }
  }`;

const noSuchName = 3;
const lookedUp = new Set<string>();

const run = (file: string, args: string[], input = ''): string =>
  execFileSync(file, args, { input, encoding: 'utf8', stdio: 'pipe' });

async function startRecording(): Promise<void> {
  run('ip', ['route', 'add', 'local', 'default', 'dev', 'lo']);
  if (run('ip', ['-6', 'address']) !== '') run('ip', ['-6', 'route', 'add', 'local', 'default', 'dev', 'lo']);
  run('nft', ['--file', '-'], recordingRules);

  const nameServer = createSocket('udp4');
  nameServer.on('message', (bytes, { port, address }) => {
    const { id, questions = [] } = decode(bytes);
    for (const { name, type } of questions) {
      // Many runtimes look up the machine's own name and address as they start, and connect to neither.
      if (type !== 'PTR' && name.toLowerCase() !== hostname().toLowerCase()) lookedUp.add(name.toLowerCase());
    }
    nameServer.send(
      encode({ type: 'response', id, questions, flags: RECURSION_AVAILABLE | noSuchName }),
      port,
      address,
    );
  });
  await once(nameServer.bind(53), 'listening');
}

function blockedAddresses(): string[] {
  type Listing = { nftables: { set?: { elem?: { concat: [string, number] }[] } }[] };
  const { nftables }: Listing = JSON.parse(run('nft', ['--json', 'list', 'ruleset']));
  const refused = nftables.flatMap(({ set }) => set?.elem ?? []);
  const spell = ([address, port]: [string, number]): string =>
    [loopback, '::1'].includes(address)
      ? `localhost:${port}`
      : `${address.includes(':') ? `[${address}]` : address}:${port}`;
  return [...lookedUp, ...refused.map(({ concat }) => spell(concat))];
}

async function answer(request: NamespaceRequest): Promise<NamespaceAnswer> {
  switch (request.type) {
    case 'start':
      if (request.recordsAttempts) await startRecording();
      return { pid: process.pid };
    case 'hide':
      hideSockets(request.covers, request.folder);
      return {};
    case 'listen': {
      const socket = createServer();
      // A program may look for a well-known port at either address of "localhost".
      await (request.port ? once(socket.listen(request.port), 'listening') : listenOnFreePort(socket));
      return { socket };
    }
    case 'connect':
      return { socket: await connectTo(request.port) };
    case 'blocked':
      return { blocked: blockedAddresses() };
  }
}

process.on('message', async ({ id, request }: { id: number; request: NamespaceRequest }) => {
  const { socket, ...rest } = await answer(request).catch((error): never => {
    console.error(error.code === 'ENOENT' ? `${error.path} is not installed` : error.stderr || error.message);
    process.exit(1);
  });
  // After sending a socket, Node closes this process's copy if it is a connection. A listener must be closed here.
  process.send?.({ id, ...rest }, socket, () => socket && 'close' in socket && socket.close());
});
process.on('disconnect', () => process.exit(0));

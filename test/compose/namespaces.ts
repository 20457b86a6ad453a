import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createSocket, type Socket } from 'node:dgram';
import { mkdirSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { findPostgres, findRedis } from '../../shared/host/servers/binaries.ts';
import { packageRoot } from '../../shared/runtime/package-root.ts';
import { descendantsOf, Program } from '../hosting/processes.ts';
import { type Containers, readServices, type Service, type Variables } from './containers.ts';
import { buildImage, type Image, within } from './image.ts';

// Runs each service of the Compose file as a host: with its own network stack and processes, on a bridge, under its
// own name. All of it lives inside the namespaces that `npm run check:hosts` gives this process, and ends with them.

const subnet = '10.77.0';
const gateway = `${subnet}.1`;
const scratch = '/run/queuebank';
const stopGraceMs = 10_000;
const nobody = ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'];

/** What PostgreSQL's image does with its variables. $1 is the data's folder. */
const postgresEntry = `
  if [ ! -d "$1" ]; then
    printf '%s\\n' "$POSTGRES_PASSWORD" > "$1.password"
    initdb --no-sync --auth=scram-sha-256 -E UTF8 --username="$POSTGRES_USER" --pwfile="$1.password" "$1"
    echo 'host all all all scram-sha-256' >> "$1/pg_hba.conf"
    echo "CREATE DATABASE $POSTGRES_DB" | postgres --single -D "$1" postgres
  fi
  exec postgres -D "$1" -c listen_addresses='*' -c unix_socket_directories=`;

/** Docker hands a proxy that it is set to use to every container. Nothing listens at this one. */
const proxy = { http_proxy: 'http://127.0.0.1:3128', HTTP_PROXY: 'http://127.0.0.1:3128', no_proxy: '127.0.0.1' };

const run = (line: string, input?: string): string => {
  const [command = '', ...args] = line.split(' ');
  return execFileSync(command, args, { encoding: 'utf8', input });
};

interface Host {
  readonly namespace: string;
  readonly address: string;
  readonly program: Program;
}

export function inNamespaces(variables: Variables): Containers {
  const services = readServices(variables);
  const running = new Map<string, Host>();
  const programs = new Map<string, Program[]>();
  let image: Image;
  let starts = 1;

  function runOn(namespace: string, name: string, command: string[], wrapper: string[] = []): Program {
    const { image: imageName, environment } = services[name] as Service;
    const ours = imageName.startsWith('queuebank');
    const servers = { PATH: [findPostgres(), dirname(String(findRedis())), process.env.PATH].join(':') };
    const line = [...wrapper, ...(ours ? within(image, command) : [...nobody, ...command])];
    const env = { ...(ours ? image.environment : servers), ...proxy, ...environment };
    return new Program('nsenter', [`--net=/run/netns/${namespace}`, ...line], { env, cwd: scratch });
  }

  function start(name: string): void {
    if (running.has(name)) return;
    // Like a container, it comes back with a new network stack, and may get another address.
    const [namespace, address] = [`host${++starts}`, `${subnet}.${starts}`];
    run(`ip netns add ${namespace}`);
    run(`ip link add ${namespace} up master inner type veth peer name eth0 netns ${namespace}`);
    run(`ip -n ${namespace} -batch -`, `link set lo up\naddr add ${address}/24 dev eth0\nlink set eth0 up\n`);
    const { command = ['sh', '-ec', postgresEntry, 'sh', join(scratch, name)] } = services[name] as Service;
    // Redis's image turns this off when it is built.
    const flags = command[0] === 'redis-server' ? ['--protected-mode', 'no'] : [];
    const program = runOn(namespace, name, [...command, ...flags], ['unshare', '--pid', '--fork', '--kill-child']);
    running.set(name, { namespace, address, program });
    programs.set(name, [...(programs.get(name) ?? []), program]);
  }

  const hostOf = (name: string): Host => running.get(name) ?? assert.fail(`${name} is not running`);
  const processesOf = (name: string): number[] => descendantsOf(hostOf(name).program.child.pid);

  function signalAll(name: string, signal: NodeJS.Signals): void {
    for (const pid of processesOf(name)) process.kill(pid, signal);
  }

  async function end(name: string, signal: NodeJS.Signals): Promise<void> {
    const { namespace, program } = hostOf(name);
    const [first] = processesOf(name);
    if (first) process.kill(first, signal);
    const impatience = setTimeout(() => program.child.kill('SIGKILL'), stopGraceMs);
    await program.status;
    clearTimeout(impatience);
    running.delete(name);
    run(`ip link del ${namespace}`);
    run(`ip netns del ${namespace}`);
  }

  const stop = (name: string): Promise<void> => end(name, name.startsWith('postgres') ? 'SIGINT' : 'SIGTERM');
  const verbs = {
    start,
    stop,
    kill: (name: string) => end(name, 'SIGKILL'),
    restart: (name: string) => stop(name).then(() => start(name)),
    pause: (name: string) => signalAll(name, 'SIGSTOP'),
    unpause: (name: string) => signalAll(name, 'SIGCONT'),
  };

  return {
    async up() {
      assert.equal(process.pid, 1, 'Run this with "npm run check:hosts", which gives it namespaces of its own.');
      makeNetwork();
      serveNames((name) => running.get(name)?.address);
      const dockerfile = String(Object.values(services).find(({ build }) => build)?.build?.dockerfile);
      image = buildImage(join(packageRoot, dockerfile), scratch);
      writeFileSync(join(image.root, 'etc/resolv.conf'), `nameserver ${gateway}\noptions timeout:5 attempts:1\n`);
      for (const name of Object.keys(services).reverse()) start(name);
      const [host, outer, inner] = String(services.console?.ports?.[0]).split(':');
      publish(String(host), Number(outer), () => connect(Number(inner), running.get('console')?.address ?? gateway));
    },
    order: async (verb, name) => verbs[verb](name),
    exec: (name, ...command) => runOn(hostOf(name).namespace, name, command),
    logs: async (name) => (programs.get(name) ?? []).map(({ output }) => output).join(''),
    exitStatus: async (name) => programs.get(name)?.at(-1)?.status ?? null,
    partition(name, ...others) {
      const nft = `ip netns exec ${hostOf(name).namespace} nft -f -`;
      const peers =
        others.length > 0 ? others.map((other) => hostOf(other).address).join() : `${subnet}.2-${subnet}.254`;
      run(nft, `table ip cut { chain in { type filter hook input priority 0; ip saddr { ${peers} } drop; }; }`);
      run(nft, `table ip cut { chain out { type filter hook postrouting priority 0; ip daddr { ${peers} } drop; }; }`);
      return () => void run(nft, 'delete table ip cut');
    },
    // The kernel ends every process and removes every namespace when this, their first process, exits.
    down: async () => {},
  };
}

function makeNetwork(): void {
  run('ip -batch -', `link set lo up\nlink add inner up type bridge\naddr add ${gateway}/24 dev inner\n`);
  run('mount -t tmpfs -o exec,mode=755 tmpfs /run');
  mkdirSync(scratch);
  run(`chmod 777 ${scratch}`);
}

/** A name server that says nothing of a stopped host, so that its name takes 5 s to fail, as it can under Docker. */
function serveNames(addressOf: (name: string) => string | undefined): void {
  const server: Socket = createSocket('udp4', (query, { port, address: asker }) => {
    const nameEnd = query.indexOf(0, 12);
    const address = addressOf(query.toString('latin1', 13, nameEnd));
    if (!address) return;
    const wantsAddress = query.readUInt16BE(nameEnd + 1) === 1;
    const header = Buffer.of(0x81, 0x80, 0, 1, 0, Number(wantsAddress), 0, 0, 0, 0);
    const record = wantsAddress ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, ...address.split('.').map(Number)] : [];
    const question = query.subarray(12, nameEnd + 5);
    server.send(Buffer.concat([query.subarray(0, 2), header, question, Buffer.from(record)]), port, asker);
  });
  server.bind(53, gateway);
}

function publish(host: string, port: number, connectInside: () => ReturnType<typeof connect>): void {
  createServer((outside) => {
    const inside = connectInside();
    outside.on('error', () => inside.destroy()).pipe(inside);
    inside.on('error', () => outside.destroy()).pipe(outside);
  }).listen(port, host);
}

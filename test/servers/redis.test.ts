import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { Redis } from 'ioredis';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { startServers } from '../../services/test-kit/index.ts';
import { checkRedis } from '../../shared/bullmq/requirements.ts';
import { freePort, listenOnFreePort } from '../../shared/host/processes/free-port.ts';
import { hasServerBinaries } from '../../shared/host/servers/binaries.ts';
import { startRedis } from '../../shared/host/servers/redis.ts';
import { isInstalled, patiently, temporaryFolder } from '../hosting/processes.ts';
import { expectSettledAndClean, networkForTest } from '../integration/support/networks.ts';
import { certify, twoBanks } from './support.ts';

// A Redis that somebody else has set up. Each setting works, or is refused at the start with its cure.

describe.skipIf(!hasServerBinaries())('a hosted Redis', () => {
  const folder = temporaryFolder();
  afterAll(folder.remove);
  const check = (url: string) => checkRedis({ url, namespace: 'queuebank-test' }, 'there');
  let started = 0;

  async function redisWith(settings = {}) {
    const server = await startRedis({ directory: join(folder.path, `redis${++started}`), settings });
    const admin = new Redis(server.url).on('error', () => {});
    onTestFinished(async () => {
      admin.disconnect();
      await server.close();
    });
    const addUser = async (rules: string) => {
      await admin.call('ACL', 'SETUSER', 'app', 'reset', 'on', '>secret', ...rules.split(' '));
      return `redis://app:secret@${new URL(server.url).host}`;
    };
    return { url: server.url, port: Number(new URL(server.url).port), admin, addUser };
  }

  test('a user with too few rights is refused, with the rights that it needs', async () => {
    const { addUser } = await redisWith();
    for (const rules of ['~* +@all -@dangerous', '~other:* +@all', '~* +@all -@scripting']) {
      await expect(check(await addUser(rules))).rejects.toThrow(/NOPERM.*needs \+@all -@dangerous \+info/);
    }
  });

  test('a cluster and a replica are refused', async () => {
    const cluster = await redisWith({ 'cluster-enabled': 'yes', 'cluster-port': await freePort() });
    await expect(check(cluster.url)).rejects.toThrow('is a cluster');
    const replica = await redisWith({ replicaof: `127.0.0.1 ${cluster.port}` });
    await expect(check(replica.url)).rejects.toThrow('is a read-only replica');
  });

  test.skipIf(!isInstalled('openssl', 'version'))(
    "TLS names the server, and a stranger's certificate is refused",
    async () => {
      const [cert, key] = certify(join(folder.path, 'tls')).map((file) => readFileSync(file));
      const names: string[] = [];
      const SNICallback = (name, done) => done(null, void names.push(name));
      const front = createTlsServer({ cert, key, SNICallback });
      onTestFinished(() => void front.close());
      await expect(check(`rediss://localhost:${await listenOnFreePort(front)}`)).rejects.toThrow('NODE_EXTRA_CA_CERTS');
      expect(names).toEqual(['localhost']);
    },
  );

  test('with just those rights it survives a failover, and says so while it refuses to work', async () => {
    const servers = await startServers('servers');
    onTestFinished(() => servers.dispose());
    const [old, next] = [await redisWith(), await redisWith()];
    for (const { addUser } of [old, next]) await addUser('~queuebank-* +@all -@dangerous +info');
    // Like a name in DNS: it leads new connections elsewhere, and leaves the old ones alone.
    let primary = old;
    const name = createServer((near) => {
      const far = connect(primary.port, '127.0.0.1');
      for (const [one, other] of [
        [near, far],
        [far, near],
      ])
        one.on('error', () => other.destroy()).pipe(other);
    });
    onTestFinished(() => void name.close());
    const redis = `redis://app:secret@127.0.0.1:${await listenOnFreePort(name)}`;
    const network = await networkForTest({ network: twoBanks, backend: { postgres: servers.urls.postgres, redis } });
    const send = () => network.transfer({ from: 'A1', to: 'bob', amount: 1 });
    await send();
    await network.settled();

    primary = next;
    await old.admin.replicaof('127.0.0.1', next.port);
    await send();
    await network.settled();

    await next.admin.call('ACL', 'SETUSER', 'app', '-bzpopmin');
    const problems = async () => (await network.client.health()).problems.join(' ');
    await expect.poll(problems, patiently).toMatch(/The broker refuses to work \(NOPERM.*bzpopmin/);
    await next.admin.call('ACL', 'SETUSER', 'app', '+bzpopmin');
    await send();
    await expectSettledAndClean(network);
    await expect.poll(problems, patiently).toBe('');
  });
});

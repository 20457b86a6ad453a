// Runs the Compose file's network, and does to it what people do to containers.
//   npm run check:docker   in real containers; needs Docker with Compose 2.21 or later
//   npm run check:hosts    in network namespaces; needs Linux, root, iproute2, nftables, BusyBox, PostgreSQL and Redis
import assert from 'node:assert/strict';
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '../../shared/client/client.ts';
import { freePort } from '../../shared/host/processes/free-port.ts';
import { step } from '../hosting/processes.ts';
import { readServices, type Verb } from './containers.ts';
import { inDocker } from './docker.ts';
import { inNamespaces } from './namespaces.ts';

const waitLimitMs = 120_000;
const withDocker = process.argv[2] === 'docker';
const password = `a/b+c= #1%sure@é:$x'"\\`;
const variables = { POSTGRES_PASSWORD: password, QUEUEBANK_PORT: String(withDocker ? await freePort() : 8123) };
const services = readServices(variables);
const containers = withDocker ? inDocker(variables) : inNamespaces(variables);
const url = `http://127.0.0.1:${variables.QUEUEBANK_PORT}`;
const client = new Client({ url, retryForMs: waitLimitMs });
/** Takes no 503 for an answer. */
const strict = new Client({ url, retryForMs: 0 });
let slowestMs = 0;

async function eventually(check: () => Promise<unknown>): Promise<void> {
  const deadlineMs = performance.now() + waitLimitMs;
  for (;;) {
    try {
      return void (await check());
    } catch (error) {
      if (performance.now() > deadlineMs) throw error;
      await sleep(200);
    }
  }
}

async function outputOf(service: string, ...command: string[]): Promise<string> {
  const program = containers.exec(service, ...command);
  assert.equal(await program.status, 0, program.output);
  return program.output;
}

function healthCheck(service: string): Promise<string> {
  const [_kind, ...command] = services[service]?.healthcheck.test ?? [];
  return outputOf(service, ...command);
}

const healthy = (): Promise<void> => eventually(async () => assert.deepEqual((await client.health()).problems, []));
const node = async (id: string) => (await client.state()).nodes.find((each) => each.id === id);
const commands = async (): Promise<string[]> => (await client.state()).remedies?.map(({ command }) => command) ?? [];

async function settles(id: string): Promise<void> {
  assert.equal((await client.getTransfer(id, { waitSeconds: waitLimitMs / 1000 })).status, 'settled');
}

/** Calls that need only A, C and their databases. None may fail. */
async function useTheRest(forMs: number): Promise<void> {
  const untilMs = performance.now() + forMs;
  do {
    const startedAtMs = performance.now();
    await strict.transfer({ from: 'A1', to: 'A2', amount: '0.01' });
    await strict.statement('A1', { limit: 1 });
    slowestMs = Math.max(slowestMs, performance.now() - startedAtMs);
    await sleep(100);
  } while (performance.now() < untilMs);
}

/** The state must give one command for each, and doing as it says must bring everything back. */
async function survives(harm: Verb, cure: Verb, sick: string[], meanwhile = () => useTheRest(0)): Promise<void> {
  const { id } = await client.transfer({ from: 'A1', to: 'A2', amount: 1 });
  await Promise.all(sick.map((service) => containers.order(harm, service)));
  const wanted = sick.map((service) => `docker compose ${cure} ${service}`).sort();
  await Promise.all([meanwhile(), eventually(async () => assert.deepEqual((await commands()).sort(), wanted))]);
  for (const service of sick) await containers.order(cure, service);
  await healthy();
  await settles(id);
}

/** What an open page is sent. */
async function pageIsTold(text: string): Promise<void> {
  const { body } = await fetch(`${url}/v1/live/stream`, { signal: AbortSignal.timeout(waitLimitMs) });
  let told = '';
  for await (const chunk of body ?? []) {
    told += Buffer.from(chunk).toString();
    if (told.includes(text)) return;
  }
  assert.fail(`The page was not told ${text}`);
}

async function checkAll(): Promise<void> {
  await step('build the image, and start on another port with an awkward password', async () => {
    await containers.up();
    await eventually(async () => assert.match(await containers.logs('console'), /Sending[\s\S]*It is \w+/));
    assert.match(await containers.logs('console'), /A1=90\.00[\s\S]*A2=110\.00[\s\S]*settled/);
    assert((await containers.logs('console')).includes(`console is at ${url}`));
    assert.match(await (await fetch(url)).text(), /<html/);
    await healthy();
  });

  await step('every health check passes, and only that of a stopped node fails', async () => {
    for (const service of Object.keys(services)) await eventually(() => healthCheck(service));
    await client.fault({ type: 'stop', node: 'ATM2' });
    await assert.rejects(healthCheck('atm2'));
    await healthCheck('console');
    await client.fault({ type: 'start', node: 'ATM2' });
  });

  await step('the image has the command, the labs and the scenarios', async () => {
    assert.match(await outputOf('console', 'queuebank', 'status'), /ATM2/);
    await outputOf('console', 'queuebank', 'lab', 'new', 'apply-once', 'my-lab');
    await outputOf('console', 'queuebank', 'run', 'ten-dollars', '--sim');
  });

  await step('only requests for localhost get in without the token', async () => {
    const statusOf = (headers: Record<string, string>) =>
      new Promise((resolve) => get(`${url}/v1/state`, { headers }, (answer) => resolve(answer.resume().statusCode)));
    const token = await outputOf('console', 'cat', 'secrets/token');
    assert.equal(await statusOf({ host: 'console:8080' }), 401);
    assert.equal(await statusOf({ host: 'console:8080', authorization: `Bearer ${token}` }), 200);
    for (const inner of ['http://bank-a:7001/process', `${(await node('C'))?.url}/v1/node`]) {
      const request = 'fetch(process.argv[1]).then(({ status }) => console.log(status))';
      assert.equal(await outputOf('console', 'node', '-e', request, inner), '401\n');
    }
  });

  await step("queuebank's own faults: a kill, a crash point, a pause, a wiped broker and a cut", async () => {
    const watching = pageIsTold('"crashed"');
    await pageIsTold('"committed"');
    await client.fault({ type: 'kill', node: 'A' });
    await client.fault({ type: 'crash-at', node: 'A', point: 'apply:after-commit' });
    await client.fault({ type: 'pause', node: 'B' });
    const { id } = await client.transfer({ from: 'A1', to: 'A2', amount: 10 });
    await client.fault({ type: 'duplicate', queue: 'Q2', rate: 1 });
    await client.fault({ type: 'wipe-broker' });
    assert.equal((await node('B'))?.state, 'paused');
    await client.fault({ type: 'resume', node: 'B' });
    await Promise.all([settles(id), watching]);
    assert.equal((await node('A'))?.restarts, 2);
    await client.fault({ type: 'cut', node: 'ATM1' });
    const { status, mode } = await client.withdraw({ atm: 'ATM1', account: 'A1', amount: 1 });
    assert.deepEqual([status, mode], ['dispensed', 'partition']);
  });

  await step('with a bank killed, repair lifts the rest, and it and the page name the cure', () =>
    survives('kill', 'start', ['bank-b'], async () => {
      await pageIsTold('docker compose start bank-b');
      const repair = containers.exec('console', 'queuebank', 'repair');
      assert.equal(await repair.status, 1);
      assert.match(repair.output, /Ended: cut ATM1\n.*B is stopped\. Run "docker compose start bank-b"/);
      await strict.account('A2');
    }),
  );

  const others = ['bank-b', 'postgres-b', 'atm1', 'postgres-atm1', 'atm2', 'postgres-atm2', 'redis'];
  await step('seven containers stopped at once fail no call to the rest', () =>
    survives('stop', 'start', others, async () => {
      assert.equal(await containers.exitStatus('bank-b'), 0);
      await useTheRest(8_000);
    }),
  );
  await step('nor do the same seven paused', () => survives('pause', 'unpause', others, () => useTheRest(4_000)));

  await step("an account can be read while the clearing bank's containers are paused", async () => {
    await client.openAccount({ id: 'late', bank: 'A', balance: 5 });
    await survives('pause', 'unpause', ['bank-c', 'postgres-c'], async () => {
      assert.equal((await strict.account('late')).balance, '5.00');
      await assert.rejects(strict.getTransfer('any'), /docker compose unpause bank-c/);
    });
  });

  await step('a database killed', () => survives('kill', 'start', ['postgres-b']));

  await step('the console, the clearing bank and its database restarted', async () => {
    const { id } = await client.transfer({ from: 'A1', to: 'A2', amount: 1 });
    await Promise.all(['console', 'bank-c', 'postgres-c'].map((service) => containers.order('restart', service)));
    await settles(id);
    await healthy();
  });

  const { partition } = containers;
  if (partition) {
    await step('partitions: a bank from everything, and an ATM from the broker', async () => {
      const heals = [partition('bank-b'), partition('atm1', 'redis')];
      const { id } = await client.transfer({ from: 'A1', to: 'A2', amount: 1 });
      await Promise.all([
        useTheRest(3_000),
        eventually(async () => assert.deepEqual(await commands(), ['docker compose restart bank-b'])),
      ]);
      assert.equal((await client.withdraw({ atm: 'ATM1', account: 'A1', amount: 1 })).mode, 'partition');
      assert.equal((await client.getTransfer(id)).status, 'pending');
      for (const heal of heals) heal();
      await settles(id);
      await healthy();
    });
  }

  await step('the books are right, and no log holds the password', async () => {
    assert.deepEqual((await client.audit()).violations, []);
    for (const service of Object.keys(services)) {
      const log = await containers.logs(service);
      assert(![password, encodeURIComponent(password), '%sure'].some((secret) => log.includes(secret)), service);
    }
  });
  console.log(`The slowest transfer and statement beside a sick container took ${Math.round(slowestMs)} ms.`);
}

async function finish(status: number): Promise<never> {
  await containers.down();
  process.exit(status);
}

process.once('SIGINT', () => finish(130));
await checkAll().catch(async (error) => {
  for (const service of Object.keys(services)) {
    console.error(`--- ${service}\n${(await containers.logs(service).catch(String)).slice(-1_500)}`);
  }
  console.error(error);
  await finish(1);
});
await finish(0);

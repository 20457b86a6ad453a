import { describe, expect, test } from 'vitest';
import { brokerCommand } from '../../services/cli/up/banner.ts';
import { banksOnly, networkForSuite, openAccount, ownBackend } from '../integration/support/networks.ts';
import { isInstalled, Program, patiently } from './processes.ts';

describe('an operator', () => {
  const network = networkForSuite({ ...banksOnly, backend: ownBackend });
  const scrape = async () => (await (await fetch(`${network.url}/metrics`)).text()).split('\n');
  const logged = (...lines: object[]) =>
    expect
      .poll(() => network.logs(), patiently)
      .toEqual(expect.arrayContaining(lines.map((line) => expect.objectContaining(line))));

  test('sees transfers by status, their time to settle, and errors', async () => {
    const poor = await openAccount(network, 'A', 1, false);
    await network.transfer({ from: 'A1', to: 'A2', amount: 1 });
    await network.transfer({ from: poor, to: 'A2', amount: 1 });
    await network.transfer({ from: poor, to: 'A2', amount: 5 });
    await network.settled();
    await network.inject({ type: 'drop', queue: 'Q1', rate: 1 });
    await network.transfer({ from: poor, to: 'A2', amount: 1 });
    await network.transfer({ from: 'A1', to: 'A2', amount: 1 });
    await fetch(`${network.url}/v1/transfers/nothing`);
    await fetch(`${network.url}/made/up`);
    expect(await scrape()).toEqual(
      expect.arrayContaining([
        'queuebank_transfers{status="settled"} 2',
        'queuebank_transfers{status="refused"} 1',
        'queuebank_transfers{status="pending"} 2',
        'queuebank_transfers{status="returned"} 0',
        'queuebank_settle_seconds_count{route="direct"} 1',
        'queuebank_settle_seconds_count{route="holding"} 1',
        'queuebank_http_responses_total{method="POST",route="/v1/transfers",status="202"} 5',
        'queuebank_http_responses_total{method="GET",route="/v1/transfers/:id",status="404"} 1',
        'queuebank_http_responses_total{method="GET",route="none",status="404"} 1',
      ]),
    );

    await network.liftFaults();
    await network.settled();
    await network.inject({ type: 'stop', node: 'C' });
    expect(await scrape()).toEqual(
      expect.arrayContaining(['queuebank_transfers{status="settled"} 3', 'queuebank_transfers{status="refused"} 2']),
    );
    await network.liftFaults();
  });

  test.skipIf(
    !isInstalled(ownBackend === 'embedded' ? 'psql' : 'redis-cli', '--version') || !isInstalled('sh', '-c', ':'),
  )('can look into the broker with the command that up prints', async () => {
    const command = brokerCommand(network.control);
    expect(command).not.toContain(new URL(network.control.broker.url).password);
    const looking = new Program('sh', ['-c', command]);
    expect([await looking.status, looking.output]).toEqual([0, expect.stringMatching(/^queuebank:A:|bullmq/m)]);
  });

  test('finds faults, restarts and halts in the log', async () => {
    const backup = await network.backup('A');
    await network.inject({ type: 'crash-at', node: 'A', point: 'apply:after-commit' }, { type: 'wipe-broker' });
    await network.transfer({ from: 'A1', to: 'A2', amount: 1 });
    await network.crashed('A');
    await network.settled();
    await backup.restore();
    await logged(
      // An embedded database is copied with its tables.
      ...(ownBackend === 'embedded' ? [] : [{ name: 'A', msg: 'the database is set up' }]),
      { node: 'A', msg: 'a fault was ordered', fault: expect.objectContaining({ point: 'apply:after-commit' }) },
      { msg: 'a fault was ordered', fault: { type: 'wipe-broker' } },
      { node: 'A', msg: 'a node reached its crash point' },
      { node: 'A', msg: 'a node died', restarting: true },
      { node: 'A', msg: 'a node is ready', restarts: 1 },
      { name: 'C', msg: 'a link is halted', peer: 'A', cause: expect.any(String) },
    );
    await network.client.rebuild('A');
    await logged({ name: 'C', msg: 'a link has resumed', peer: 'A' });
  });
});

test("the command for the user's own Redis asks for the password", () => {
  const broker = { url: 'rediss://my%20app:secret@cache.example:6380/2', namespace: 'queuebank-1' };
  expect(brokerCommand({ broker })).toMatch(
    /^redis-cli -h cache.example -p 6380 --tls --sni cache.example --user .my app. --askpass -n 2 --scan --pattern .queuebank-1:\*.$/,
  );
});

import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { fileLimits } from '../../shared/input/file-limits.ts';
import { parseNetwork, readNetworkFile } from '../../shared/input/network-file.ts';
import { parseScenario } from '../../shared/input/scenario-file.ts';
import { UsageError } from '../../shared/model/errors.ts';
import { formatCents } from '../../shared/model/money.ts';
import { defaultNetwork } from '../../shared/model/network.ts';

const network = `banks: [A, B, C]
clearing: C
accounts:
  - { id: A1, bank: A, balance: 100, overdraft: true }
  - { id: A2, bank: B, balance: 100, overdraft: true }
  - { id: alice, bank: C, balance: 1000 }   # overdraft is false unless said
  - { id: bob, bank: C, balance: 500 }
atms:
  - { id: ATM1, offlineLimit: 200 }
  - { id: ATM2, offlineLimit: 200 }
overdraftPenalty: 25
`;

const scenario = `name: Everything
steps:
  - fault: { type: crash-at, node: A, point: "apply:after-commit" }
  - transfer: { id: t1, from: A1, to: A2, amount: $1,000.50, route: holding }
    say: Send it.
  - settle
  - withdraw: { id: w1, atm: ATM1, account: A1, amount: 5 }
  - fault: { type: drop, queue: C>ATM1, rate: 50% }
  - close: bob
  - wait: 0.5
  - expect: { balances: { A1: -75, "A:income": 25 }, nq: { Q1: 1 }, minSkipped: { Q1: 1 }, status: { t1: settled, w1: dispensed } }
`;

describe('a network file', () => {
  test.each([
    ['as documented', network],
    ['with Windows line ends', network.replaceAll('\n', '\r\n')],
    ['with a thousands comma inside braces', network.replace('1000', '1,000.00')],
    ['with yes for true', network.replace('true', 'Yes')],
    ['between document marks', `---\n${network}---\n`],
    [
      'with a merge',
      network.replace('- { id: ATM1', '- &atm { id: ATM1').replace('ATM2, offlineLimit: 200', 'ATM2, <<: *atm'),
    ],
  ])('%s is the default network', (_, text) => expect(parseNetwork(text)).toEqual(defaultNetwork));

  test('keeps ids and amounts as they were spelled', () => {
    const { accounts } = parseNetwork(network.replace('bob', '007').replace('500', '999,999,999,999.99'));
    expect(accounts[3]).toMatchObject({ id: '007', balance: 999_999_999_999_99n });
  });

  test('may rename the holding accounts and set the time-out of an ATM', () => {
    const text = `${network.replace('bob', 'A3').replace('200 }', '200, timeout: 0.5 }')}holding: { requested: H1 }`;
    expect(parseNetwork(text)).toMatchObject({
      holding: { requested: 'H1', confirmed: 'A4' },
      atms: [{ timeoutMs: 500 }, { timeoutMs: 2000 }],
    });
  });

  test.each([
    ['balance: 500', 'balanse: 500', '7: There is no key "balanse". Did you mean balance?'],
    [
      'overdraftPenalty',
      'overdraft_penalty',
      '11: There is no key "overdraft_penalty". Did you mean overdraftPenalty?',
    ],
    ['500', '10,50', '7: balance "10,50" is ambiguous'],
    ['500', '1,000', '7: balance "1,000" is ambiguous'],
    ['500', '-5', '7: balance "-5" must not be negative.'],
    [', balance: 500', '', '7: balance is required.'],
    ['balance: 500', 'balance:500', 'Put a space after the colon.'],
    ['true', 'maybe', '4: overdraft "maybe" must be true or false.'],
    ['bob', 'alice', '7: The account id alice is already used on line 6.'],
    ['bob', 'A4', '7: A4 is reserved for a holding account.'],
    ['bob', '"C:income"', '7: id "C:income" must be'],
    ['bank: B', 'bank: b', '5: There is no bank "b". Did you mean B?'],
    ['clearing: C', 'clearing: D', '2: There is no bank "D". Choose from A, B, C.'],
    ['ATM2', 'atm1', '10: The node id atm1 would share a database with ATM1'],
    ['ATM2', 'B', '10: The node id B is already used on line 1.'],
    ['ATM2', 'Broker', '10: The id Broker is reserved.'],
    ['clearing: C', 'clearing: C\nclearing: A', '3: The key "clearing" is given twice.'],
    ['  - { id: bob', '\t- { id: bob', '7: This is not valid YAML'],
    ['overdraftPenalty', '---\noverdraftPenalty', '12: A second document'],
    ['bob', '"\\e[2J"', '7: id "\\u001b[2J" must be'],
    ['Penalty: 25', 'Penalty:', '11: overdraftPenalty has no value.'],
    ['clearing: C', 'clearing:\u00a0C', '2: This line holds a no-break space.'],
    ['banks', '```yaml\nbanks', '1: Remove the ``` marks'],
    ['banks: [A, B, C]', '', '1: banks is required.'],
    [network, '# nothing', '1: The file is empty.'],
  ])('names the line and the cause of mistake %#', (right, wrong, message) => {
    expect(() => parseNetwork(network.replace(right, wrong), 'net.yaml')).toThrow(message);
  });

  test('any network survives being written as JSON', () => {
    const account = fc.record({
      id: fc.stringMatching(/^[a-z0-9][\w.@-]{0,20}$/),
      bank: fc.constantFrom('A', 'B', 'C'),
      balance: fc.bigInt(0n, 100_000_000_000_000n),
      overdraft: fc.boolean(),
    });
    const property = fc.property(
      fc.uniqueArray(account, { selector: ({ id }) => id }),
      fc.constantFrom('', '\t'),
      (accounts, indent) => {
        const typed = accounts.map((one) => ({ ...one, balance: Number(formatCents(one.balance)) }));
        const text = JSON.stringify({ banks: ['A', 'B', 'C'], clearing: 'C', accounts: typed }, null, indent);
        expect(parseNetwork(text).accounts).toEqual(accounts);
      },
    );
    fc.assert(property, { seed: 1 });
  });
});

describe('limits', () => {
  const bomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`).join('\n');

  test.each([
    ['aliases that multiply', `a0: &a0 x\n${bomb}`, /Aliases stand for more than/],
    ['an alias inside its own anchor', 'banks: &a [*a]', /No anchor "a"/],
    ['deep nesting', `banks: ${'['.repeat(100_000)}`, /nest|depth/i],
    ['too many values', `banks: [${'a,'.repeat(fileLimits.maxSeparators)}]`, /too many values/],
    ['too many keys', `holding: {${Array.from({ length: 10_001 }, (_, n) => `k${n}`)}}`, /at most 10000 keys/],
    ['too many nodes', `clearing: b0\nbanks: [${Array.from({ length: 201 }, (_, n) => `b${n}`)}]`, /at most 200/],
  ])('%s are refused', (_, text, why) => expect(() => parseNetwork(text)).toThrow(why));

  test('a file that is missing, huge or not text gets one line, and a byte order mark does no harm', async () => {
    const folder = await mkdtemp(join(tmpdir(), 'queuebank-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const read = async (content: string | Buffer) => {
      await writeFile(join(folder, 'net.yaml'), content);
      return readNetworkFile(join(folder, 'net.yaml'));
    };
    await expect(readNetworkFile(join(folder, 'none'))).rejects.toThrow('none: There is no such file.');
    await expect(readNetworkFile(folder)).rejects.toThrow('folder');
    await expect(read(Buffer.alloc(fileLimits.maxBytes + 1, '#'))).rejects.toThrow('over 16 MiB');
    await expect(read(Buffer.from(`\ufeff${network}`, 'utf16le'))).rejects.toThrow('Save it as UTF-8');
    expect(await read(`\ufeff${network}`)).toEqual(defaultNetwork);
  });
});

describe('a scenario file', () => {
  test('gives each step with its line', () => {
    expect(parseScenario(scenario).steps).toMatchObject([
      { line: 3, type: 'fault', fault: { type: 'crash-at', node: 'A', point: 'apply:after-commit' } },
      { line: 4, type: 'transfer', request: { id: 't1', amount: 1000_50n, route: 'holding' }, say: 'Send it.' },
      { line: 6, type: 'settle' },
      { line: 7, type: 'withdraw', atm: 'ATM1', request: { id: 'w1', account: 'A1', amount: 5_00n } },
      { line: 8, fault: { type: 'drop', queue: 'C>ATM1', rate: 0.5 } },
      { line: 9, type: 'close', account: 'bob' },
      { line: 10, type: 'wait', seconds: 0.5 },
      {
        line: 11,
        expectation: {
          balances: { A1: -75_00n, 'A:income': 25_00n },
          nq: { Q1: 1 },
          minSkipped: { Q1: 1 },
          status: { t1: 'settled', w1: 'dispensed' },
        },
      },
    ]);
  });

  test.each([
    ['kill A', { type: 'kill', node: 'A' }],
    ['crash-at A apply:after-commit', { type: 'crash-at', node: 'A', point: 'apply:after-commit' }],
    ['drop  A>C 25%', { type: 'drop', queue: 'A>C', rate: 0.25 }],
    ['wipe-broker', { type: 'wipe-broker' }],
  ])('takes the fault %s as words', (words, fault) => {
    expect(parseScenario(`steps:\n  - fault: ${words}`).steps).toMatchObject([{ fault }]);
  });

  test.each([
    ['kil A', /2: fault "kil A" is unknown. Did you mean kill\?$/],
    ['kill', /2: fault "kill" must have the form kill NODE\.$/],
    ['drop Q1 1 2', /must have the form drop QUEUE RATE/],
    ['drop Q1 50', /2: rate must be a number from 0 to 1/],
    ['kill a', /2: There is no node "a"/],
  ])('refuses the fault %s', (words, message) => {
    expect(() => parseScenario(`steps:\n  - fault: ${words}`)).toThrow(message);
  });

  test('may bring its own network, whose mistakes have their lines too', () => {
    const own = (text: string) => `steps: [settle]\nnetwork:\n${text.replace(/^/gm, '  ')}`;
    expect(parseScenario(own(network.replace('25', '5'))).network.overdraftPenalty).toBe(5_00n);
    expect(() => parseScenario(own(network.replace('bob', 'alice')))).toThrow('scenario:9: The account id alice');
  });

  test.each([
    ['- settle', '- setle', /6: .*Did you mean settle\?$/],
    ['- close: bob', '- close', /9: .*nothing under close/],
    ['- close: bob', '- close: bbo', /9: .*Did you mean bob\?/],
    ['  - wait', '    wait', /9: .*both close and wait/],
    ['after-commit', 'after-comit', /3: .*Did you mean apply:after-commit\?/],
    ['crash-at', 'crashat', /3: .*Did you mean crash-at\?/],
    ['node: A', 'node: a', /3: There is no node "a". Did you mean A\?/],
    ['node: A', 'nod: A', /3: .*Did you mean node\?/],
    ['50%', '50', /8: rate "50" must be a number from 0 to 1/],
    ['t1: settled', 't2: settled', /11: There is no earlier transfer or withdrawal "t2". Did you mean t1\?/],
    ['t1: settled', 't1: setled', /11: .*Did you mean settled\?/],
    ['nq: { Q1', 'nq: { Q9', /11: There is no queue "Q9"/],
    ['route: holding', 'memo: rent, March', /4: .*put that value in quotes/],
    ['- settle', '- expect: {}', /6: expect must check something/],
  ])('names the line and the cause of mistake %#', (right, wrong, message) => {
    expect(() => parseScenario(scenario.replace(right, wrong))).toThrow(message);
  });
});

test.each([
  ['network', network, parseNetwork],
  ['scenario', scenario, parseScenario],
])('a damaged %s file is read, or refused in one line that names a line', (_, text, parse) => {
  const pieces = fc.constantFrom(
    ...'{}[],:-#&*!|>"\'?\n\t \0\u001b0a',
    '<<: ',
    '__proto__',
    'constructor',
    '~',
    '---\n',
    '',
  );
  const edits = fc.array(fc.tuple(fc.nat(text.length), fc.nat(8), pieces), { minLength: 1, maxLength: 3 });
  const property = fc.property(edits, (chosen) => {
    const damaged = chosen.reduce(
      (soFar, [at, cut, piece]) => soFar.slice(0, at) + piece + soFar.slice(at + cut),
      text,
    );
    try {
      parse(damaged, 'file');
    } catch (error) {
      expect(error).toBeInstanceOf(UsageError);
      expect((error as UsageError).message).toMatch(/^file:\d+: \P{Cc}+$/u);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1_500 });
});

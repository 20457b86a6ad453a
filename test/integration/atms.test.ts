import { afterEach, expect, test } from 'vitest';
import { entriesOf, expectRecovered, networkForSuite, openAccount } from './support/networks.ts';

// Normal mode is tested on an ATM that waits long for the bank, so that a slow machine cannot change its mode.
const network = networkForSuite({
  network: {
    banks: ['A', 'C'],
    clearing: 'C',
    atms: [
      { id: 'patient', offlineLimit: 200, timeout: 30 },
      { id: 'hasty', offlineLimit: 200, timeout: 1.5 },
    ],
    overdraftPenalty: 25,
  },
});
afterEach(() => expectRecovered(network));

/** An account that both ATMs have heard of. */
async function customer(overdraft = true, bank = 'A') {
  const account = await openAccount(network, bank, 100, overdraft);
  await network.settled();
  return account;
}

const cut = () => network.inject({ type: 'cut', node: 'hasty' });
const heal = () => network.inject({ type: 'heal', node: 'hasty' }).then(() => network.settled());
const inMode = (mode: string) => network.until(`${mode} mode`, async () => (await network.node('hasty')).mode === mode);
const offline = (account: string, amount: number, id?: string) =>
  network.withdraw({ id, atm: 'hasty', account, amount });

test('cut off, it pays 150 from 100; healed, the account is at -75 and the bank has 25', async () => {
  const account = await customer();
  await cut();
  expect(await offline(account, 150)).toMatchObject({ status: 'dispensed', mode: 'partition' });
  expect(await network.balance(account)).toBe('100.00');
  await heal();
  expect(await network.balances(account, 'A:income')).toEqual({ [account]: '-75.00', 'A:income': '25.00' });
});

test.each(['A', 'C'])('in normal mode it pays only what the balance at bank %s covers', async (bank) => {
  const account = await customer(true, bank);
  const withdraw = (amount: number) => network.withdraw({ atm: 'patient', account, amount });
  expect(await withdraw(100.01)).toMatchObject({ status: 'declined', mode: 'normal', reason: 'insufficient-funds' });
  expect(await withdraw(100)).toMatchObject({ status: 'dispensed', mode: 'normal' });
  expect(await entriesOf(network, account)).toEqual(['withdrawal -100.00']);
});

test('copies of one request get one answer and one payment', async () => {
  const request = { id: 'double-click', atm: 'patient', account: await customer(), amount: 30 };
  const answers = await Promise.all([1, 2, 3].map(() => network.withdraw(request)));
  expect(answers.map(({ status }) => status)).toEqual(Array(3).fill('dispensed'));
  expect(answers.filter(({ replayed }) => !replayed)).toHaveLength(1);
  await expect(network.withdraw({ ...request, amount: 31 })).rejects.toMatchObject({ status: 422 });
  expect(await entriesOf(network, request.account)).toEqual(['withdrawal -30.00']);
});

test('it changes mode by itself, both ways, and once it knows it asks the bank nothing', async () => {
  const account = await customer();
  await inMode('normal');
  await cut();
  await inMode('partition');
  await offline(account, 10, 'unasked');
  const sent = await network.sql('hasty', "SELECT kind FROM messages WHERE id LIKE '%unasked%'");
  expect(sent).toEqual([{ kind: 'paid' }]);
  await heal();
  await inMode('normal');
  expect(await entriesOf(network, account)).toEqual(['withdrawal -10.00']);
});

test('the offline limit survives a restart, and is freed only when the bank confirms', async () => {
  const account = await customer();
  await cut();
  expect(await offline(account, 120, 'first')).toMatchObject({ status: 'dispensed' });
  await network.inject({ type: 'stop', node: 'hasty' }, { type: 'start', node: 'hasty' });
  expect(await offline(account, 120, 'first')).toMatchObject({ status: 'dispensed', replayed: true });
  expect(await offline(account, 80.01)).toMatchObject({ status: 'declined', reason: 'offline-limit' });
  expect(await offline(account, 80)).toMatchObject({ status: 'dispensed' });
  await heal();
  await cut();
  expect(await offline(account, 200)).toMatchObject({ status: 'dispensed' });
  await heal();
  expect(await network.balance(account)).toBe('-375.00');
  expect((await entriesOf(network, account)).filter((entry) => entry.startsWith('penalty'))).toHaveLength(3);
});

test('cut off, it pays nothing from an account with no overdraft or a closed one', async () => {
  const [strict, closed] = [await customer(false), await customer()];
  await network.client.closeAccount(closed);
  await network.settled();
  await cut();
  expect(await offline(strict, 10)).toMatchObject({ status: 'declined', mode: 'partition', reason: 'no-overdraft' });
  expect(await offline(closed, 10)).toMatchObject({ status: 'declined', reason: 'account-closed' });
  await heal();
  expect(await network.balances(strict, closed)).toEqual({ [strict]: '100.00', [closed]: '100.00' });
});

test.each([
  [true, 'dispensed', ['withdrawal -40.00']],
  [false, 'declined', ['withdrawal -40.00', 'reversal 40.00']],
])('an approval that comes too late is kept or reversed (overdraft %s)', async (overdraft, status, entries) => {
  const account = await customer(overdraft);
  await inMode('normal');
  await network.inject({ type: 'drop', queue: 'C>hasty', rate: 1 });
  expect(await offline(account, 40)).toMatchObject({ status, mode: 'partition' });
  await network.inject({ type: 'drop', queue: 'C>hasty', rate: 0 });
  await network.settled();
  expect(await entriesOf(network, account)).toEqual(entries);
});

test('with its bank stopped it pays offline, and the withdrawal posts when the bank starts', async () => {
  const account = await customer();
  await network.inject({ type: 'stop', node: 'A' });
  expect(await offline(account, 60)).toMatchObject({ status: 'dispensed', mode: 'partition' });
  await network.inject({ type: 'start', node: 'A' });
  await network.settled();
  await inMode('normal');
  expect(await entriesOf(network, account)).toEqual(['withdrawal -60.00']);
});

test('stopped while it waits for an approval, it declines, and the bank reverses the debit', async () => {
  const account = await customer();
  await network.inject({ type: 'drop', queue: 'C>patient', rate: 1 });
  const answer = network.withdraw({ atm: 'patient', account, amount: 40 });
  await network.until('the approval', async () => (await network.balance(account)) === '60.00');
  await network.inject(
    { type: 'stop', node: 'patient' },
    { type: 'drop', queue: 'C>patient', rate: 0 },
    { type: 'start', node: 'patient' },
  );
  expect(await answer).toMatchObject({ status: 'declined', reason: 'restarted' });
  await network.settled();
  expect(await network.balance(account)).toBe('100.00');
});

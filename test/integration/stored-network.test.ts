import { expect, onTestFinished, test } from 'vitest';
import type { NetworkInput } from '../../services/test-kit/index.ts';
import { removeDirectory, temporaryDirectory } from '../../shared/host/processes/reaper.ts';
import { UsageError } from '../../shared/model/errors.ts';
import { expectSettledAndClean, networkForTest, sharedBackend } from './support/networks.ts';

async function starterOnOneData() {
  const dataDirectory = await temporaryDirectory();
  onTestFinished(() => removeDirectory(dataDirectory));
  const backend =
    typeof sharedBackend === 'object' ? { ...sharedBackend, databasePrefix: `stored_${Date.now()}_` } : sharedBackend;
  return (network: NetworkInput) => networkForTest({ backend, dataDirectory, network });
}

test('a file that contradicts the stored data is refused whole, and one that adds to it is taken', async () => {
  const start = await starterOnOneData();
  const ann = { id: 'ann', bank: 'A', balance: 100 };
  const cy = { id: 'cy', bank: 'C', balance: 100 };
  const dee = { id: 'dee', bank: 'A', balance: 7 };
  const file = { banks: ['A', 'C'], clearing: 'C', accounts: [ann, cy] };

  const first = await start(file);
  await first.transfer({ from: 'ann', to: 'cy', amount: 10 });
  await first.settled();
  await first.dispose();

  // Each also adds an account, which must not be opened: the last start gives it another balance.
  const contradictions: [NetworkInput, string][] = [
    [{ ...file, accounts: [ann, { ...cy, balance: 999 }, { ...dee, balance: 1 }] }, 'cy'],
    [{ ...file, accounts: [{ ...ann, bank: 'C' }, cy, { ...dee, balance: 2 }] }, 'ann'],
    [{ ...file, clearing: 'A', accounts: [ann, cy, { ...dee, balance: 3 }] }, 'clearing'],
  ];
  for (const [network, cause] of contradictions) {
    const error = await start(network).catch((refusal) => refusal);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toContain(cause);
  }

  const last = await start({ ...file, accounts: [ann, cy, dee] });
  await expectSettledAndClean(last);
  expect(await last.balances('ann', 'cy', 'dee')).toEqual({ ann: '90.00', cy: '110.00', dee: '7.00' });
});

test('an account that a halt kept from being opened is opened at the next start', async () => {
  const ann = { id: 'ann', bank: 'A', balance: 100 };
  const cy = { id: 'cy', bank: 'C', balance: 100 };
  const start = await starterOnOneData();
  const file = { banks: ['A', 'C'], clearing: 'C', accounts: [ann, cy] };
  const longer = { ...file, accounts: [ann, cy, { id: 'dee', bank: 'A', balance: 7 }] };

  const first = await start(file);
  const old = await first.backup('A');
  await first.transfer({ from: 'cy', to: 'ann', amount: 10 });
  await first.settled();
  await old.restore();
  await first.until('C to know', async () => (await first.sql('C', "SELECT FROM links WHERE halt_reason > ''")).length);
  await first.dispose();

  const halted = await start(longer);
  await expect(halted.client.account('dee')).rejects.toMatchObject({ code: 'unknown-account' });
  await halted.client.rebuild('A');
  await halted.until('the halt to end', async () => !(await halted.queue('Q1')).halted);
  await halted.dispose();

  const last = await start(longer);
  await expectSettledAndClean(last);
  expect(await last.balances('ann', 'dee')).toEqual({ ann: '110.00', dee: '7.00' });
});

import { expect, test } from 'vitest';
import { regularsAmong } from '../../shared/live/customers.ts';
import { defaultNetwork } from '../../shared/model/network.ts';

function regulars(...ids: string[]) {
  const customers = ids.map((id) => ({ id, bank: 'A', overdraft: true, opening: 0n, balance: 0n }));
  return regularsAmong(customers, defaultNetwork).map(({ id }) => id);
}

test("the demo's traffic leaves alone the accounts that users opened", () => {
  expect(regulars('A1', 'A1.2', 'A1.3', 'A2', 'carol')).toEqual(['A1', 'A2']);
});

test('it uses them if the file leaves fewer than two open', () => {
  expect(regulars('A1', 'carol')).toEqual(['A1', 'carol']);
});

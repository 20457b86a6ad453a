import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodePacket, encodePacket } from '../../shared/runtime/message-codec.ts';

const id = fc.string({ minLength: 1, maxLength: 20 });
const account = fc.stringMatching(/^[A-Za-z0-9][\w.@-]{0,8}$/);
const amount = fc.bigInt(1n, 10n ** 17n);
const payment = { id, from: account, to: account, amount };
const message = fc.oneof(
  fc.record({ kind: fc.constantFrom('debit', 'debit-if-funded', 'credit', 'bounced', 'release'), ...payment }),
  fc.record({ kind: fc.constant('refused'), ...payment, reason: fc.constant('payer-closed') }),
  fc.record({ kind: fc.constant('paid'), id, atm: account, bank: account, account, amount }),
  fc.record({ kind: fc.constant('receipt'), node: account, through: fc.nat() }),
);

test('a range comes through JSON unchanged, whatever its keys hold', () => {
  const queued = fc.array(fc.record({ token: fc.constantFrom('t1', 't2'), message }));
  const roundTrip = (seq, items) => {
    const position = { seq, token: 't0' };
    const messages = items.map((item, index) => ({ seq: seq + 1 + index, ...item }));
    const range = { type: 'range', from: 'C', to: 'A', identity: 'n', processed: position, after: position, messages };
    expect(decodePacket(JSON.parse(JSON.stringify(encodePacket(range))))).toEqual(range);
  };
  fc.assert(fc.property(fc.nat(), queued, roundTrip), { seed: 1, numRuns: 300 });
});

import { expect, test } from 'vitest';
import { reply, transact } from '../../shared/model/effects.ts';
import { storedHalt } from '../../shared/model/halts.ts';
import { acceptTransfer } from '../../shared/protocol/outbox/write-debit-and-credit.ts';
import { productionHandlers } from '../../shared/protocol/protocol.ts';
import { readSetOfTransfers } from '../../shared/protocol/read-sets.ts';
import { programOf } from '../../shared/safeguards/program-of.ts';
import { explain } from '../../shared/sim/explain.ts';
import { simulate } from '../../shared/sim/simulate.ts';

const seeds = Array.from({ length: 300 }, (_, index) => index + 1);
const run = (program, seed: number) => simulate(program, { seed, transfers: 5, faults: ['restore', 'delay'] });

/** A clearing bank that sees only some of the halts that should stop a transfer. */
const submitHeeding = (haltOf) => ({
  *submit(node, requests) {
    const outcomes = yield* transact('submit', readSetOfTransfers(node, requests), (books) => {
      books.haltOf = (peer) => haltOf(books, peer);
      return requests.map((request) => acceptTransfer(books, request));
    });
    yield* reply(outcomes);
  },
});

const mistakes = {
  'a job is believed whichever incarnation it was made for': [
    {
      *admit(node, packet) {
        const { incarnation } = (yield { type: 'read', readSet: {} }).node;
        return yield* productionHandlers.admit(node, { ...packet, toIncarnation: incarnation });
      },
      *receive(node, range) {
        const { incarnation } = (yield { type: 'read', readSet: {} }).node;
        yield* productionHandlers.receive(node, { ...range, toIncarnation: incarnation });
      },
    },
    /applied message \d+ of \S+, which a restore had undone/,
  ],
  'a transfer is accepted over a halted link': [
    submitHeeding((books) => books.ownLoss()),
    /Bank C accepted \S+ over a halted link/,
  ],
  'a bank that knows of its lost commits accepts transfers that need no halted link': [
    submitHeeding((books, peer) => storedHalt(books.link(peer))),
    /Bank C did new work, although it knew that its database had lost commits/,
  ],
};

test.each(Object.entries(mistakes))('the simulator catches it if %s', (_name, [handlers, message]) => {
  const program = programOf(handlers);
  const failureOf = (seed: number) =>
    run(program, seed).failures.find(({ violation }) => violation.property === 'restores');
  const trace = explain(program, failureOf(seeds.find(failureOf) ?? expect.fail('No seed fails')));
  expect(trace.violation.message).toMatch(message);
  expect(trace.steps.map(({ text }) => text).join(' ')).toMatch(/backed up.*put back/);
});

test('the real handlers pass the same seeds', () => {
  expect(seeds.filter((seed) => !run(programOf(), seed).ok)).toEqual([]);
});

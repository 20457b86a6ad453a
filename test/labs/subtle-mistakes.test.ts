import { describe, expect, test } from 'vitest';
import { edited, firstFailedCheck, isInChangedFunction, solution } from './solutions.ts';

// Mistakes that one small, fixed workload never meets. Each is the reference solution with a few edits.

const atTop = (line: string) => ['export function', `${line}\nexport function`];
const isCopy = 'message.seq <= books.nq()';
const isNotNext = 'message.seq !== books.nq() + 1';
const lookUp = 'const answer =';

/** A cache in front of the database, which knows a request by `name`. */
const cachedBy = (name: string, cache = 'Object.create(null)') => [
  ...atTop(`const done = ${cache};`),
  'const isNew =',
  `if (done[${name}]) return yield* reply('replayed');\nconst isNew =`,
  '  yield* reply(isNew',
  `done[${name}] = true;\nyield* reply(isNew`,
];

const mistakes = {
  idempotency: [
    [
      'runs the fields together',
      /names another transfer/,
      'earlier.to === request.to && earlier.amount === request.amount',
      'earlier.to + earlier.amount === request.to + request.amount',
    ],
    [
      'compares whole dollars',
      /names another transfer/,
      'earlier.amount === request.amount',
      'earlier.amount / 100n === request.amount / 100n',
    ],
    [
      'compares 32 bits of the amount',
      /names another transfer/,
      'earlier.amount === request.amount',
      '(Number(earlier.amount) | 0) === (Number(request.amount) | 0)',
    ],
    [
      'compares only before the lock',
      /names another transfer/,
      'reply, transact',
      'read, reply, transact',
      lookUp,
      `const seen = yield* read((books) => books.findTransfer(request.id));\n${lookUp}`,
      'same ?',
      'same || !seen ?',
    ],
    ['calls everything a repeat', /should have replied 'accepted'/, "return 'accepted'", "return 'replayed'"],
  ],
  outbox: [
    [
      'caches in a plain object',
      /for (constructor|__proto__|toString|valueOf|hasOwnProperty), but has not committed/,
      ...cachedBy('request.id', '{}'),
    ],
    ['folds the case of keys', /has not committed it/, ...cachedBy('request.id.toLowerCase()')],
    ['cuts keys short', /has not committed it/, ...cachedBy('request.id.slice(0, 200)')],
    [
      'says accepted after 100 failures',
      /has not committed it/,
      'const isNew =',
      'let isNew = true;\nfor (let tries = 0; tries < 100; tries++) try { isNew =',
      '  yield* reply',
      'break; } catch {}\nyield* reply',
    ],
  ],
  'apply-once': [
    ['compares numbers as text', /never processes message 10/, isCopy, 'String(message.seq) <= String(books.nq())'],
    ['knows only the last 1,000 copies', /twice/, isCopy, `${isCopy} && message.seq > books.nq() - 1000`],
    [
      'goes through dollars as a float',
      /posted/,
      'books.post(message.account, change)',
      'books.post(message.account, BigInt(Math.trunc((Number(change) / 100) * 100)))',
    ],
    [
      'takes the second leg of a transfer for a copy',
      /never paid/,
      ...atTop('const ids = new Set();'),
      'books.post(',
      'if (!ids.has(message.id)) books.post(',
      '  });',
      '});\nids.add(message.id);',
    ],
    [
      'gives a message up after 50 tries',
      /never (paid|taken)/,
      ...atTop('const tries = new Map();'),
      'books.post(',
      'tries.set(message.seq, (tries.get(message.seq) ?? 0) + 1);\nif (tries.get(message.seq) <= 50) books.post(',
    ],
  ],
  ordering: [
    [
      'works its buffer off past a second gap',
      /never (paid|taken)/,
      ...atTop('const early = new Map();'),
      `if (${isNotNext}) return;`,
      `if (message.seq > books.nq() + 1) early.set(message.seq, message);\nif (${isNotNext}) return;`,
      'books.setNq(message.seq);',
      `books.setNq(message.seq);
      for (const next of early.has(message.seq + 1) ? [...early.values()].sort((a, b) => a.seq - b.seq) : []) {
        if (next.seq <= books.nq()) continue;
        books.post(next.account, next.kind === 'debit' ? -next.amount : next.amount);
        books.setNq(next.seq);
      }`,
    ],
    [
      'stops asking for NQ after eight messages in a row',
      /twice/,
      ...atTop('const mine = new Set();'),
      isNotNext,
      `${isNotNext} && !(mine.size >= 8 && mine.has(message.seq - 1) && !mine.has(message.seq))`,
      'books.setNq(message.seq);',
      'books.setNq(message.seq);\nmine.add(message.seq);',
    ],
    [
      'trusts an unlocked look to turn away all but the latest copy',
      /twice/,
      ', transact }',
      ', read, transact }',
      '  yield* transact',
      'if (message.seq <= (yield* read((books) => books.nq()))) return;\nyield* transact',
      isNotNext,
      'message.seq === books.nq() || message.seq > books.nq() + 1',
    ],
    ['jumps a gap of over 200', /never (paid|taken)/, isNotNext, `${isNotNext} && message.seq - books.nq() <= 200`],
    [
      'takes an early message when it has come 20 times',
      /never (paid|taken)/,
      ...atTop('const times = new Map();'),
      `if (${isNotNext}) return;`,
      `times.set(message.seq, (times.get(message.seq) ?? 0) + 1);
      if (${isCopy} || (${isNotNext} && times.get(message.seq) < 20)) return;`,
    ],
  ],
  relay: [
    [
      'believes its timer to be set after it has fired with nothing to do',
      /never processes/,
      ...atTop('let isSet = false;'),
      'yield* setTimer(1000);',
      'if (!isSet) yield* setTimer(1000);\nisSet = true;',
      '  sent = confirmed;',
      'if (sent > confirmed) isSet = false;\nsent = confirmed;',
    ],
    [
      'gives up after 1,000 time-outs',
      /never processes message 1/,
      ...atTop('let tries = 0;'),
      '  sent = confirmed;',
      'if (++tries > 1000) return;\nsent = confirmed;',
    ],
    [
      'lets its window grow with each answer',
      /silent for a minute/,
      'const windowSize',
      'let windowSize',
      'confirmed = Math.max',
      'if (nq > confirmed && windowSize < 30) windowSize++;\nelse if (nq > confirmed && nq > 50) windowSize = 100;\nconfirmed = Math.max',
    ],
  ],
  holding: [
    [
      'knows the clearing bank as C',
      /is for bank/,
      'books.enqueue(books.clearing, { kind: funded',
      "books.enqueue('C', { kind: funded",
    ],
    [
      'takes a debt for funds',
      /by the holding route/,
      'payer.balance >=',
      '(payer.balance < 0n ? -payer.balance : payer.balance) >=',
    ],
    [
      'keeps confirmed money in A3',
      /in A4 add up to 0.00/,
      'books.post(books.holding.requested, -payment.amount);\n  books.post(books.holding.confirmed, payment.amount);',
      '',
      'books.holding.confirmed, -payment',
      'books.holding.requested, -payment',
    ],
  ],
  returns: [
    [
      'does not debit a payer who has closed since',
      /never taken/,
      'books.post(payment.from, -',
      'if (!books.account(payment.from).closed) books.post(payment.from, -',
    ],
    ['always refunds at A', /is for bank B, not A/, 'books.bankOf(payment.from)', "'A'"],
    ...['=== 0n', '< 0n'].map((balance) => [
      `pays into a closed account whose balance is ${balance}`,
      /which is closed/,
      'payment.to).closed',
      `payment.to).closed && !(books.account(payment.to).balance ${balance})`,
    ]),
    [
      'drops the refund of a payer who closed in debt',
      /nor refunded/,
      'books.post(payment.from, payment.amount);',
      'const { closed, balance } = books.account(payment.from);\nif (!closed || balance >= 0n) books.post(payment.from, payment.amount);',
    ],
  ],
  atm: [
    ['knows the limit as 200.00', /limit/, 'books.offlineLimit', '200_00n'],
    ['knows the penalty as 25.00', /in penalties/, '-books.penalty', '-25_00n', 'books.penalty', '25_00n'],
    [
      'spares an account that was closed meanwhile',
      /took nothing/,
      'if (debited)',
      'if (debited || books.account(account).closed)',
    ],
    [
      'fines only the first overdraft',
      /in penalties/,
      'balance < 0n',
      'balance < 0n && books.account(account).balance + amount >= 0n',
    ],
    ...["status === 'dispensed'", "mode === 'partition'"].map((condition) => [
      `frees the limit, though never below zero, whenever ${condition}`,
      /over its limit/,
      "status === 'dispensed' && mode === 'partition'",
      condition,
      'books.listing(account).paidOffline - amount',
      'books.listing(account).paidOffline > amount ? books.listing(account).paidOffline - amount : 0n',
    ]),
  ],
};

describe.each(Object.entries(mistakes))('%s', (labId, list) => {
  test.each(list)(
    'one that %s loses marks, at a line of the function that has the mistake',
    async (_mistake, because, ...edits) => {
      const source = edited(solution(labId), ...edits);
      const { test, trace } = (await firstFailedCheck(labId, source)) ?? expect.fail('It got full marks');
      expect(test.output.split('\n')[0]).toMatch(because);
      // A relay that floods the broker has no one step to blame.
      if (!trace) return expect(test.name).toMatch(/flood/);
      expect(trace.steps.filter(({ violates }) => violates)).toMatchObject([{ line: test.line ?? 'a line' }]);
      expect(isInChangedFunction(source, test.line, solution(labId)) || labId === 'relay').toBe(true);
    },
  );
});

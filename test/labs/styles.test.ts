import { expect, test } from 'vitest';
import { edited, graded, solution } from './solutions.ts';

// Whatever a handout allows gets full marks, and where the code keeps its state makes no difference.

const submitting = `
  import { reply, transact } from 'queuebank/lab';
  function store(books, request) {
    const earlier = books.findTransfer(request.id);
    if (earlier) return ['from', 'to', 'amount'].every((field) => earlier[field] === request[field]) ? 'replayed' : 'key-reused';
    books.recordTransfer(request);
    const recorded = books.findTransfer(request.id);
    books.enqueue(request.payerBank, { kind: 'debit', ...recorded });
    books.enqueue(request.payeeBank, { kind: 'credit', ...recorded });
    return 'accepted';
  }`;

const rightStyles = [
  [
    'apply-once',
    'rolls a copy back by throwing, and does not catch that',
    solution('apply-once', 'right-throw-to-abort'),
  ],
  [
    'idempotency',
    'writes first, aborts by throwing its own kind of error, and leaves a failure unanswered',
    `${submitting}
    class Known extends Error {
      constructor(answer) { super(); this.name = 'Known'; this.message = answer; }
    }
    export function* submit(request) {
      try {
        yield* transact((books) => {
          const answer = store(books, request);
          if (answer === 'accepted') return;
          books.enqueue(request.payerBank, { kind: 'debit', ...request });
          throw new Known(answer);
        });
      } catch (error) {
        if (error instanceof Known) yield* reply(error.message);
        return;
      }
      yield* reply('accepted');
    }`,
  ],
  [
    'outbox',
    'tries a failed transaction again, and in the end throws an error of its own',
    `${submitting}
    const attempts = {};
    export function* submit(request) {
      attempts['toString'] = 0;
      for (let left = 20; left > 0; left--) {
        let answer;
        try { answer = yield* transact((books) => store(books, request)); } catch { continue; }
        return yield* reply(answer);
      }
      throw new RangeError('The database is down');
    }`,
  ],
  [
    'apply-once',
    'returns its effect from a plain function, and posts in two pieces',
    `import { transact } from 'queuebank/lab';
    export const receive = ({ seq, kind, account, amount }) => transact((books) => {
      const next = books.nq() + 1;
      if (seq === next) {
        books.setNq(next);
        books.post(account, amount);
        if (kind === 'debit') books.post(account, -2n * amount);
      }
      return { next };
    });`,
  ],
  [
    'ordering',
    'keeps early messages in a closure, and works them off in one transaction',
    `import { transact } from 'queuebank/lab';
    export const receive = ((early) => function* (message) {
      early.set(message.seq, message);
      const nq = yield* transact((books) => {
        const sums = new Map();
        for (let next; (next = early.get(books.nq() + 1)); books.setNq(next.seq)) {
          sums.set(next.account, (sums.get(next.account) ?? 0n) + (next.kind === 'debit' ? -next.amount : next.amount));
        }
        for (const [account, sum] of sums) books.post(account, sum);
        return books.nq();
      });
      for (const seq of early.keys()) if (seq <= nq) early.delete(seq);
    })(new Map());`,
  ],
  [
    'relay',
    'is a class with private fields, and backs off to a minute by letting time-outs pass',
    `import { readHead, send, setTimer } from 'queuebank/lab';
    const relay = new (class {
      #sent = 0; #confirmed = 0; #patience = 1; #waited = 0;
      *pump() {
        const last = Math.min(yield* readHead(), this.#confirmed + 16);
        if (last <= this.#sent) return;
        const effects = [send(this.#sent + 1, last), setTimer(4000)];
        for (const effect of effects) yield* effect;
        this.#sent = last;
      }
      *answered(nq) {
        if (nq > this.#confirmed) [this.#confirmed, this.#patience, this.#waited] = [nq, 1, 0];
        this.#sent = Math.max(this.#sent, nq);
        yield* this.pump();
      }
      *timedOut() {
        if (++this.#waited < this.#patience) return yield* setTimer(4000);
        [this.#sent, this.#waited, this.#patience] = [this.#confirmed, 0, Math.min(2 * this.#patience, 15)];
        yield* this.pump();
      }
    })();
    export const onEnqueued = () => relay.pump();
    export const onAnswer = (nq) => relay.answered(nq);
    export const onTimer = () => relay.timedOut();`,
  ],
  [
    'holding',
    'debits first, and reverses that if it has overdrawn',
    edited(
      solution('holding'),
      'const payer = books.account(payment.from);\n  const funded = payer.balance >= payment.amount;',
      'books.post(payment.from, -payment.amount);\nconst funded = books.account(payment.from).balance >= 0n;',
      'if (funded) books.post(payment.from, -payment.amount);',
      'if (!funded) books.post(payment.from, payment.amount);',
    ),
  ],
  [
    'returns',
    'guards against copies that never come',
    edited(
      solution('returns'),
      'export function onDebit(books: Books, payment: Payment): void {',
      `const debited = new Set();
      export function onDebit(books: Books, payment: Payment): void {
        if (debited.has(payment.id)) return;
        debited.add(payment.id);`,
    ),
  ],
] as const;

test.each(rightStyles)('%s: full marks for one that %s', async (labId, _style, source) => {
  const { tests } = await graded(labId, source);
  expect(tests.filter(({ status }) => status === 'failed')).toEqual([]);
});

test('the same mistake gets the same verdict, wherever its state is kept', async () => {
  const places = [
    'const refused = new Set();',
    'const refused = ((ids) => ({ has: (id) => ids.has(id), add: (id) => ids.add(id) }))(new Set());',
    'const refused = new (class { #ids = new Set(); has(id) { return this.#ids.has(id); } add(id) { this.#ids.add(id); } })();',
  ];
  const holdsAGrudge = edited(
    solution('holding'),
    'payer.balance >= payment.amount;',
    'payer.balance >= payment.amount && !refused.has(payer.id);\nif (!funded) refused.add(payer.id);',
  );
  const verdicts = [];
  for (const place of places) verdicts.push((await graded('holding', `${holdsAGrudge}\n${place}`)).tests);
  expect(verdicts[0][2].output).toMatch(/^Bank A refused t2 as insufficient-funds, although carol held/);
  expect(verdicts.slice(1)).toEqual([verdicts[0], verdicts[0]]);
});

import type { LabId } from '../../services/labs/labs.ts';
import { edited, solution, starter } from './solutions.ts';

export interface WrongSolution {
  readonly name: string;
  readonly source: string;
  /** The checks that find a failure, counted from 1. Those that then do not count are not listed. */
  readonly fails: readonly number[];
  /** What the first of those must say. */
  readonly because: RegExp;
}

function wrongFor(labId: LabId) {
  const from =
    (base: string) =>
    (name: string, fails: number[], because: RegExp, ...edits: string[]) => ({
      name,
      source: edited(base, ...edits),
      fails,
      because,
    });
  const file = (name: string, fails: number[], because: RegExp) => from(solution(labId, name))(name, fails, because);
  return { starter: from(starter(labId)), reference: from(solution(labId)), file };
}

const one = wrongFor('idempotency');
const two = wrongFor('outbox');
const three = wrongFor('apply-once');
const four = wrongFor('ordering');
const five = wrongFor('relay');
const six = wrongFor('holding');
const seven = wrongFor('returns');
const eight = wrongFor('atm');

const record = 'books.recordTransfer(request);';
const enqueueCredit = "books.enqueue(request.payeeBank, { kind: 'credit', ...request });";
const post = 'yield* transact((books) => books.post(message.account, change));';
const setNq = 'yield* transact((books) => books.setNq(message.seq));';
const refund = 'books.post(payment.from, payment.amount);';
const payerClosed = 'books.account(payment.from).closed';

/** The usual mistakes. Each is the starter or the reference solution with a few edits, or a model-written file. */
export const wrongSolutions: Record<LabId, WrongSolution[]> = {
  idempotency: [
    one.starter('the starter', [3, 4, 5], /names another transfer/),
    one.reference(
      'looks for the key outside the transaction',
      [5],
      /enqueued the \w+ of t1 twice/,
      'reply, transact',
      'read, reply, transact',
      '    const earlier = books.findTransfer(request.id);\n',
      '',
      '  const answer =',
      '  const earlier = yield* read((books) => books.findTransfer(request.id));\n  const answer =',
    ),
    one.reference(
      'compares only the amount',
      [3],
      /names another transfer/,
      'earlier.from === request.from && earlier.to === request.to && ',
      '',
    ),
    one.reference(
      'rejects every repeat',
      [2, 3, 4, 5],
      /replied 'key-reused' and should have replied 'replayed'/,
      "same ? 'replayed' : 'key-reused'",
      "'key-reused'",
    ),
    one.reference(
      'calls a repeat new',
      [2, 3, 4, 5],
      /replied 'accepted' and should have replied 'replayed'/,
      "same ? 'replayed'",
      "same ? 'accepted'",
    ),
    one.starter(
      'knows a repeat by its contents',
      [1],
      /t2/,
      'has(request.id)',
      'has(request.from + request.amount)',
      'add(request.id)',
      'add(request.from + request.amount)',
    ),
    one.reference(
      'refuses everything',
      [1],
      /replied 'key-reused' for t1/,
      'const earlier =',
      "return 'key-reused';\nconst earlier =",
    ),
  ],
  outbox: [
    two.starter('the starter', [2, 3, 4], /enqueued the debit of t1 twice; A1 is 10.00 short/),
    two.reference(
      'commits, then publishes',
      [2, 3],
      /no money ever moved|never paid/,
      'reply, transact',
      'publish, reply, transact',
      "books.enqueue(request.payerBank, { kind: 'debit', ...request });",
      '',
      enqueueCredit,
      '',
      '  yield* reply',
      `if (isNew) for (const [kind, bank] of [['debit', request.payerBank], ['credit', request.payeeBank]])
        yield* publish(bank, { kind, ...request });\n  yield* reply`,
    ),
    two.reference(
      'gives the credit a transaction of its own',
      [2, 3],
      /never paid to carol/,
      enqueueCredit,
      '',
      '  yield* reply',
      `if (isNew) yield* transact((books) => { ${enqueueCredit} });\n  yield* reply`,
    ),
    two.reference(
      'answers before it commits',
      [1],
      /has not committed it/,
      "  yield* reply(isNew ? 'accepted' : 'replayed');",
      '',
      'const isNew =',
      "yield* reply('accepted');",
    ),
    two.reference('never records the transfer', [1], /no such transfer|has not committed/, record, ''),
    two.reference(
      'tries to mend a crash in a finally block',
      [2, 3],
      /never paid to carol/,
      enqueueCredit,
      '',
      'const isNew =',
      'let isNew = true;\ntry { isNew =',
      '  yield* reply',
      `} catch {} finally { if (isNew) yield* transact((books) => { ${enqueueCredit} }); }\n  yield* reply`,
    ),
    two.file('wrong-second-try-unguarded', [4], /enqueued the debit of t1 twice/),
  ],
  'apply-once': [
    three.starter('the starter', [3, 4], /applied message 1 twice; (A1 is 10.00 short|A2 has 10.00 too much)/),
    three.starter(
      'advances NQ first',
      [3, 4],
      /never (taken|paid)/,
      setNq,
      '',
      post,
      `${setNq}\n${post}`,
      'applied.has(message.seq)',
      'message.seq <= (yield* transact((books) => books.nq()))',
    ),
    three.reference(
      'never looks at NQ',
      [2, 3],
      /applied message \d twice/,
      'if (message.seq <= books.nq()) return;',
      '',
    ),
    three.reference('is off by one', [2, 3], /applied message \d twice/, 'seq <= books.nq()', 'seq < books.nq()'),
    three.reference(
      'keeps NQ in a variable',
      [3, 4],
      /twice|never/,
      'export function*',
      'let nq = 0;\nexport function*',
      '<= books.nq()) return;',
      '<= nq) return;\nnq = message.seq;',
    ),
    three.starter(
      'counts its calls, so that no two states are alike',
      [3, 4],
      /applied message 1 twice/,
      'export function*',
      'let calls = 0;\nexport function*',
      '  if (applied',
      '  calls++;\n  if (applied',
    ),
    three.reference('only advances NQ', [1], /no money ever moved/, 'books.post(message.account, change);', ''),
    three.reference('does nothing', [1], /never processes message 1/, 'yield* transact', 'return;\nyield* transact'),
    three.file('wrong-also-dedupes-by-id', [5], /never paid to carol/),
    three.file('wrong-nq-cached-after-commit', [4], /applied message \d twice/),
  ],
  ordering: [
    four.starter('the starter', [3, 4, 5], /never paid to A2|message 1/),
    four.starter('waits for gaps, but decides outside the lock', [5], /applied message 1 twice/, '<= nq', '!== nq + 1'),
    four.reference('jumps over gaps', [3, 4], /never paid to A2|message 1/, '!== books.nq() + 1', '<= books.nq()'),
    four.reference(
      'counts an early message without jumping',
      [3, 4],
      /twice|order|before/,
      '!== books.nq() + 1',
      '<= books.nq()',
      'setNq(message.seq)',
      'setNq(books.nq() + 1)',
    ),
    four.reference('applies copies', [2, 4, 5], /twice/, '!== books.nq() + 1', '> books.nq() + 1'),
    four.file('wrong-drain-without-recheck', [5], /applied message 2 twice/),
  ],
  relay: [
    five.starter('the starter', [2, 3, 4, 5], /Bank B never processes message 1/),
    five.reference(
      'has no timer',
      [2, 3, 4, 5],
      /Bank B never processes message 1/,
      'yield* setTimer(1000);',
      '',
      'sent = Math.max(sent, confirmed);',
      'sent = confirmed;',
    ),
    five.reference(
      'gives up after ten tries',
      [5],
      /Bank B never processes message 2/,
      'let sent = 0;',
      'let sent = 0;\nlet tries = 0;',
      '  sent = confirmed;',
      'if (++tries > 10) return;\nsent = confirmed;',
      'confirmed = Math.max',
      'tries = 0;\nconfirmed = Math.max',
    ),
    five.reference('has no window', [6], /silent for a minute/, 'windowSize = 10', 'windowSize = 1000'),
    five.reference(
      'sends the whole outbox each time',
      [6],
      /With nothing failing/,
      'send(sent + 1, last)',
      'send(1, last)',
    ),
    five.reference('trusts what it has sent', [2, 3, 4, 5], /never processes/, '  sent = confirmed;', ''),
    five.file('wrong-probe-once-then-wait', [2, 5], /never processes message 1/),
  ],
  holding: [
    six.starter('the starter', [2, 3, 4, 5], /made 10.00 out of nothing/),
    six.reference(
      'leaves a refusal in A3',
      [3],
      /made 60.00 out of nothing/,
      'books.post(books.holding.requested, -amount);',
      '',
    ),
    six.reference(
      'confirms without funds',
      [3, 4, 5],
      /never taken from carol/,
      "funded ? 'confirmed' : 'refused'",
      "'confirmed'",
    ),
    six.reference('keeps the last cent', [4], /although carol held the 50.00/, '>= payment.amount', '> payment.amount'),
    six.reference('spends an overdraft', [4], /A1.*holding route/, 'funded = ', 'funded = payer.overdraft || '),
    six.reference(
      'does without A4',
      [2],
      /vanish/,
      'books.post(books.holding.confirmed, payment.amount);',
      '',
      'books.post(books.holding.confirmed, -payment.amount);',
      '',
    ),
    six.reference('refuses everything', [1], /refused t1/, 'const funded =', 'const funded = false; const unused ='),
  ],
  returns: [
    seven.starter('the starter', [2, 3], /never paid to A2/),
    seven.reference('pays into a closed account', [2, 3], /closed/, 'books.account(payment.to).closed', 'false'),
    seven.reference(
      'drops a refund to a closed payer',
      [3],
      /never paid|refund/,
      refund,
      `if (!${payerClosed}) ${refund}`,
    ),
    seven.reference(
      'bounces a refund',
      [3],
      /never|refund/,
      refund,
      `if (${payerClosed}) books.enqueue(books.clearing, { kind: 'bounced', ...payment }); else ${refund}`,
    ),
    seven.reference(
      'keeps a fee',
      [2, 3],
      /refund of t1 posted 9.00/,
      refund,
      'books.post(payment.from, payment.amount - 100n);',
    ),
    seven.reference('returns everything', [1], /although A2 is open/, 'books.account(payment.to).closed', 'true'),
    seven.file('wrong-credit-sent-again', [2, 3], /has not been refunded/),
  ],
  atm: [
    eight.starter('the starter', [2, 3, 4, 5], /ATM1 paid 150.00 for w1, but bank A took nothing/i),
    eight.reference(
      'fines a balance of zero',
      [2],
      /25.00 in penalties for w1, where 0.00 was due/,
      'balance < 0n',
      'balance <= 0n',
    ),
    eight.reference(
      'lets the penalty vanish',
      [2],
      /25.00 vanish/,
      "books.post(books.incomeAccount, books.penalty, 'penalty');",
      '',
    ),
    eight.reference(
      'fines an approved withdrawal',
      [2],
      /in penalties for w1, where 0.00 was due/,
      'if (debited) return;',
      'if (!debited)',
    ),
    eight.reference('pays from any account', [3], /has no overdraft/, 'closed || !overdraft', 'closed'),
    eight.reference('pays from a closed account', [3], /closed/, 'closed || !overdraft', '!overdraft'),
    eight.reference(
      'limits each withdrawal, not the total',
      [4, 5],
      /10.00 over its limit/,
      'paidOffline + amount >',
      'amount >',
    ),
    eight.reference(
      'keeps the total in a variable',
      [4, 5],
      /10.00 over its limit/,
      'export function onPartition',
      'const totals = new Map();\nexport function onPartition',
      'closed, paidOffline } = books.listing(account);',
      'closed } = books.listing(account);\nconst paidOffline = totals.get(account) ?? 0n;',
      'books.setPaidOffline(account, paidOffline',
      'totals.set(account, paidOffline',
      'books.setPaidOffline(account, books.listing(account).paidOffline',
      'totals.set(account, (totals.get(account) ?? amount)',
    ),
    eight.reference(
      'frees the whole limit at the first confirmation',
      [5],
      /over its limit/,
      'books.listing(account).paidOffline - amount',
      '0n',
    ),
    eight.reference(
      'frees the limit for any withdrawal',
      [5],
      /limit/,
      "status === 'dispensed' && mode === 'partition'",
      'true',
    ),
    eight.reference('declines everything', [1], /declined w1/, 'closed || !overdraft', 'true'),
    eight.file('wrong-no-penalty', [2, 5], /where 25.00 was due/),
    eight.file('wrong-penalty-only-on-crossing', [2], /where 25.00 was due/),
  ],
};

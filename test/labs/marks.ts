import type { LabId } from '../../services/labs/labs.ts';

/** The step that must be marked, and part of its line in the file. A relay that floods has neither. */
type Mark = readonly [step: RegExp, line: string] | readonly [];

const reply: Mark = [/answers the caller/, 'yield* reply('];
const postsAgain = (line = 'yield* transact'): Mark => [/commits: A1 - 10.00 = [78]0.00\./, line];
const leavesOutTheCredit: Mark = [/commits: records t1; enqueues Q1 #1 \(debit A1 10.00\)\./, 'yield* transact'];
const jumpsAGap: Mark = [/commits: A2 \+ 10.00 = 110.00; NQ of Q2 = 2/, 'yield* transact'];
const setsNoTimer = (name: string): Mark => [/has no timer set/, `function* ${name}`];
const answersTheDebit = (kind: string): Mark => [new RegExp(`\\(${kind} t1.*\\(onDebit,`), 'books.enqueue('];
const fines: Mark = [/\(penalty\).*\(onPaid,/, 'books.penalty'];
const dispenses = (key: string, line = 'setPaidOffline'): Mark => [new RegExp(`${key} dispensed offline`), line];
const frees: Mark = [/\(onPosted,/, 'setPaidOffline'];
const failsToFine: Mark = [/paid offline; A1 - [\d.]+ = -.*\(onPaid,/, "'withdrawal'"];

/** Where each solution of `wrong-solutions.ts` first goes wrong. These are model-labelled. */
export const marks: Record<LabId, Record<string, Mark>> = {
  idempotency: {
    'the starter': [/accepted, as before/, "reply('replayed')"],
    'looks for the key outside the transaction': [/commits: enqueues Q1 #2 \(debit/, 'yield* transact'],
    'compares only the amount': reply,
    'rejects every repeat': reply,
    'calls a repeat new': reply,
    'knows a repeat by its contents': [/t2 accepted, as before/, "reply('replayed')"],
    'refuses everything': reply,
  },
  outbox: {
    'the starter': [/enqueues Q1 #2 \(debit/, 'publish(request.payerBank'],
    'commits, then publishes': [/commits: records t1\./, 'yield* transact'],
    'gives the credit a transaction of its own': leavesOutTheCredit,
    'answers before it commits': reply,
    'never records the transfer': [/commits: enqueues/, 'yield* transact'],
    'tries to mend a crash in a finally block': leavesOutTheCredit,
    'wrong-second-try-unguarded': [/commits: enqueues Q1 #\d.* \(debit/, 'transact('],
  },
  'apply-once': {
    'the starter': postsAgain('books.post('),
    'advances NQ first': [/commits: NQ of Q1 = 1/, 'books.setNq('],
    'never looks at NQ': postsAgain(),
    'is off by one': postsAgain(),
    'keeps NQ in a variable': postsAgain(),
    'counts its calls, so that no two states are alike': postsAgain('books.post('),
    'only advances NQ': [/commits: NQ of Q\d = 1/, 'yield* transact'],
    'does nothing': [/returns at once/, 'function* receive'],
    'wrong-also-dedupes-by-id': [/commits: NQ of Q1 = 2/, 'yield* transact'],
    'wrong-nq-cached-after-commit': postsAgain(),
  },
  ordering: {
    'the starter': jumpsAGap,
    'waits for gaps, but decides outside the lock': postsAgain(),
    'jumps over gaps': jumpsAGap,
    'counts an early message without jumping': [/commits: A2 \+ 10.00 = 120.00/, 'yield* transact'],
    'applies copies': postsAgain(),
    'wrong-drain-without-recheck': [/commits: A1 - 10.00 = 60.00; NQ of Q1 = 2/, '    yield* transact((b) => {'],
  },
  relay: {
    'the starter': setsNoTimer('onEnqueued'),
    'has no timer': setsNoTimer('onEnqueued'),
    'gives up after ten tries': setsNoTimer('onTimer'),
    'has no window': [],
    'sends the whole outbox each time': [],
    'trusts what it has sent': setsNoTimer('onTimer'),
    'wrong-probe-once-then-wait': setsNoTimer('onTimer'),
  },
  holding: {
    'the starter': [/credit dave/, "kind: 'credit'"],
    'leaves a refusal in A3': [/records t1 as refused/, 'function onRefused'],
    'confirms without funds': answersTheDebit('confirmed'),
    'keeps the last cent': answersTheDebit('refused'),
    'spends an overdraft': answersTheDebit('confirmed'),
    'does without A4': [/A3 - 10.00 = 0.00.*\(onConfirmed,/, 'books.enqueue('],
    'refuses everything': answersTheDebit('refused'),
  },
  returns: {
    'the starter': [/NQ of Q2 = 2/, 'function onCredit'],
    'pays into a closed account': [/A2 \+ 10.00/, 'books.post(payment.to'],
    'drops a refund to a closed payer': [/\(onRefund,/, 'function onRefund'],
    'bounces a refund': [/bounced t1.*\(onRefund,/, "kind: 'bounced'"],
    'keeps a fee': [/A1 \+ 9.00/, '- 100n'],
    'returns everything': [/bounced t1.*\(onCredit,/, "kind: 'bounced'"],
    'wrong-credit-sent-again': [/credit A2 10.00.*\(onBounced,/, "kind: 'credit'"],
  },
  atm: {
    'the starter': [/w1 paid offline; NQ/, 'function onPaid'],
    'fines a balance of zero': fines,
    'lets the penalty vanish': fines,
    'fines an approved withdrawal': fines,
    'pays from any account': dispenses('w1'),
    'pays from a closed account': dispenses('w1'),
    'limits each withdrawal, not the total': dispenses('w2'),
    'keeps the total in a variable': dispenses('w2', 'function onPartition'),
    'frees the whole limit at the first confirmation': frees,
    'frees the limit for any withdrawal': frees,
    'declines everything': [/w1 declined/, 'function onPartition'],
    'wrong-no-penalty': failsToFine,
    'wrong-penalty-only-on-crossing': failsToFine,
  },
};

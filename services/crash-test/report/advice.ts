import { stalledReason } from '../adapters/queues/bullmq/jobs.ts';
import { isStep } from '../engine/run/journal.ts';
import type { RunRecord } from '../engine/run/run-plan.ts';
import { mentions, type Step, type StepProfile } from '../engine/run/step-profile.ts';

// Wrong advice costs its reader more than none. So each piece is given only when the run shows the cause that it mends.

/** The last lasting effect, for the item in hand, of the process that the last fault hit. */
export function effectBeforeFault(
  { injected, entries }: RunRecord,
  profile: StepProfile,
  role?: Step['role'],
): Step | undefined {
  const { at, entry = 0 } = injected.at(-1) ?? {};
  const isOfItem = (step: Step): boolean =>
    step.process === at?.process && step.item === at.item && profile.isStep(step);
  return entries
    .slice(0, entry)
    .filter(isStep)
    .findLast((step) => step.durable && (role ? step.role === role : step.role !== 'take') && isOfItem(step));
}

/** What a failing run shows about its cause. */
function factsOf(record: RunRecord, profile: StepProfile) {
  const { points, injected, entries, mismatch, steps } = record;
  const { at, entry = entries.length, hold } = injected.at(-1) ?? {};
  const [before = [], after = []] = [entries.slice(0, entry), entries.slice(entry)].map((part) =>
    part.filter(isStep).filter((step) => step.role === 'own' && profile.isStep(step)),
  );
  const ofItem = before.filter(({ item, process }) => item === at?.item && process === at.process);
  const wasClaimed = ofItem.some(({ name }) => profile.pollsForWork.has(name));
  // The same poll and the same COMMIT also serve the other items, so only a step with values tells this one apart.
  const ofThisItemAlone = [...ofItem, at].findLast(
    (step) => step?.action !== 'commit' && !profile.pollsForWork.has(step?.name ?? ''),
  );
  const differences = mismatch?.differences ?? [];
  const fault = points.at(-1)?.fault;
  // If a worker had made no call when it died, calls that come twice later only follow from the real mistake.
  const mayBeCause = (service: string): boolean => fault !== 'kill' || before.some(({ peer }) => peer === service);
  const doubledCalls = differences.find(({ kind, twice, table }) => kind === 'calls' && twice && mayBeCause(table));
  return {
    fault,
    way: points.at(-1)?.way ?? '',
    at,
    /** The application's last lasting effect before the fault. */
    previous: effectBeforeFault(record, profile, 'own'),
    // After a SIGTERM that the worker handles, the cause is in its handler, of which the run shows too little.
    died: fault === 'kill' || record.diedOfSigterm,
    gotError: fault === 'cut' || fault === 'error',
    twice: mismatch?.twice === true && !record.unfinished,
    /** The data is wrong, and nothing says so. */
    isSilent: mismatch !== undefined && !record.unfinished && !record.failedJob,
    isUnfinished: record.unfinished !== undefined,
    failedForGood: record.failedJob !== undefined && record.failedOnPurpose,
    reusesKey: differences.some(({ kind }) => kind === 'reused-keys'),
    doubledCalls: doubledCalls && steps.filter(({ peer, durable }) => peer === doubledCalls.table && durable),
    lostJobs:
      at?.action === 'enqueue' || differences.some(({ kind, missing }) => kind === 'jobs' && missing.length > 0),
    doubledJobs: differences.some(({ kind, twice }) => kind === 'jobs' && twice),
    /** The worker began the item again after the fault. */
    cameAgain: after.some(({ name, item, text }) =>
      wasClaimed ? text === ofThisItemAlone?.text : item === at?.item && name === (ofItem[0] ?? at).name,
    ),
    wasAcknowledged: effectBeforeFault(record, profile, 'queue')?.action === 'acknowledge',
    wasClaimed,
    wasRolledBack: after.some(({ wasRolledBack }) => wasRolledBack),
    /** After the fault the worker wrote something that it never writes in a clean run. */
    tookOtherPath: after.some(({ name, durable }) => durable && !profile.counts.has(name)),
    reachedServerAgain: after.some(({ peer }) => peer === at?.peer),
    subscribedAgain: entries.slice(entry).some((one) => isStep(one) && one.action === 'subscribe'),
    hadEnqueued: ofItem.some(({ action }) => action === 'enqueue'),
    /** The held worker had read the damaged table with no lock. */
    hadReadDamagedTable: ofItem.some(
      (step) =>
        /^select\b(?!.*\bfor (no key )?update\b)/.test(step.normalized) &&
        differences.some(({ table }) => mentions(step, table)),
    ),
    hadRead: ofItem.some(({ normalized }) => /^(select|get|exists|sismember)\b/.test(normalized)),
    hold,
    hadFailedAttempt: record.ending.failedAttempts > 0,
    maxStalledIsZero: record.failedJob?.includes(stalledReason) ?? false,
  };
}

type Facts = ReturnType<typeof factsOf>;

/** The first rule whose condition holds gives the advice. */
const rules: readonly (readonly [applies: (facts: Facts) => unknown, advice: string])[] = [
  [
    (f) => f.reusesKey,
    'Make each idempotency key from the id of one operation, such as the payment, and send the same parameters on every try.',
  ],
  [
    (f) => f.maxStalledIsZero,
    'With maxStalledCount: 0, BullMQ fails the job of a worker that dies. Allow at least one stall.',
  ],
  [
    (f) => f.way === 'subscribers' && !f.twice && !f.subscribedAgain,
    'The worker never listened again. Connect and subscribe again when that connection ends, or let the process exit, and then look for the work that came meanwhile.',
  ],
  [
    (f) => f.way === 'subscribers' && !f.twice,
    'A notification that is sent while nobody listens is gone. Keep the work in a table or a stream, and look for waiting work just after each time that the worker subscribes.',
  ],
  [
    (f) => f.wasRolledBack,
    'After an error PostgreSQL aborts the whole transaction, and its COMMIT rolls back. Let the error fail the work, or put the optional statement behind a SAVEPOINT.',
  ],
  [
    (f) => f.hold?.wasClaimReset && f.twice,
    'At its start the second worker took back all claimed work, although the first was still alive. Take back only work whose lease has run out.',
  ],
  [
    (f) => f.doubledCalls?.every(({ hasKey }) => hasKey),
    'Each try sent a new idempotency key. Make it from the id of the work, so that it is the same on every try.',
  ],
  [
    (f) => f.fault === 'rival' && f.way.startsWith('inside') && f.twice,
    'One statement is not a lock: two of them can read the same rows before either commits. Lock what it checks with FOR UPDATE, or let a unique key refuse the second.',
  ],
  [
    (f) => f.doubledCalls && f.fault === 'rival' && !f.hadFailedAttempt,
    'Two workers took the same work, since nothing kept it from the second. Hold its row with FOR UPDATE in a transaction that lasts until the work is marked, or claim it with an UPDATE that matches only unclaimed rows.',
  ],
  [
    (f) => f.doubledCalls,
    'Send an idempotency key that is the same on every try. If the service takes none, record each call as soon as it is made, and say with "repeats" how many repeated calls you accept.',
  ],
  [
    (f) => f.twice && f.hold?.lostWorkToTime,
    'A worker can outlive its lease. Give each claim a token, and let the transaction that finishes the work check that the token is still the current one.',
  ],
  [
    (f) => f.fault === 'rival' && f.way === 'same' && f.twice && f.hadRead,
    'Both workers found the work not yet done, and both did it. Insert its mark first, under a unique key, or read with FOR UPDATE in the transaction that acts.',
  ],
  [
    (f) => f.fault === 'rival' && f.way !== 'same' && f.hadReadDamagedTable,
    'The worker wrote from a value that had changed since it was read. Read it with FOR UPDATE, or compute the new value in the UPDATE itself.',
  ],
  [
    (f) =>
      (f.hold ? f.hadEnqueued : f.died && f.previous?.action === 'enqueue') && f.at?.action === 'commit' && !f.twice,
    'The job was queued before the COMMIT, so its worker could not see the data yet. Queue it after the COMMIT, or through an outbox table.',
  ],
  [
    (f) => f.fault === 'lost-answer' && f.tookOtherPath && !f.cameAgain,
    'An error does not say that nothing happened. Do not undo or give up after one whose outcome is unknown: try the same operation again, under the same key.',
  ],
  [
    (f) => (f.died || f.gotError) && f.lostJobs && f.previous?.wire === 'postgres' && f.cameAgain && !f.twice,
    'The data and the message were stored apart, and the retry skipped the message. Store it in the same transaction as the data: in an outbox table, unless the queue is in that database.',
  ],
  [
    (f) => f.doubledJobs,
    'The retry queued its message again. Give the message an id that is the same on every try, so that the queue or its receiver can drop the copy.',
  ],
  [
    (f) => f.died && !f.twice && !f.cameAgain && f.wasAcknowledged && !f.wasClaimed,
    'The work was acknowledged before it was done. Await every write, and acknowledge or answer only after the last COMMIT. If the rest is meant to happen later, store it as pending, and let a sweep finish what is pending.',
  ],
  [
    (f) => f.died && !f.twice && !f.cameAgain && f.wasClaimed && f.previous,
    'The row was taken out of the waiting work before that work was done, and nothing brought it back. Take and finish it in one transaction, or take it under a lease that runs out.',
  ],
  [
    (f) => f.died && !f.twice && !f.cameAgain && !f.previous,
    'Nothing delivered the work again. Have the queue keep a message until it is acknowledged, and bring back those of a dead worker. If it does, but later, raise timeout or give afterKill.',
  ],
  [
    (f) => f.gotError && f.isSilent && !f.twice && !f.cameAgain && !f.tookOtherPath && !f.wasClaimed,
    'The error was passed over, and the work counted as done. Let it fail the work, so that the work is tried again. If that write is optional, name its table under "ignore".',
  ],
  [
    (f) => f.gotError && f.failedForGood && !f.twice,
    'One error made the job fail for good. Give it more attempts, and give up only on an error that a retry cannot mend.',
  ],
  [
    (f) => f.fault === 'cut' && f.isUnfinished && !f.reachedServerAgain,
    'The worker never connected again. Use a pool, or let the process exit when its connection is lost.',
  ],
  [
    (f) => f.died && f.cameAgain && f.previous && f.at?.role === 'own' && f.previous.peer !== f.at.peer,
    'These two writes go to different servers, so a crash can come between them. Let the retry make the second even when the first is there, and make each safe to repeat.',
  ],
  [
    (f) =>
      f.died &&
      f.cameAgain &&
      f.previous &&
      f.at?.role === 'own' &&
      f.at.peer === f.previous.peer &&
      f.at.wire === 'postgres',
    'These two writes commit apart. Store the mark that the work is done in the same transaction as its effect, under a unique key.',
  ],
  [
    (f) => f.died && f.cameAgain && f.previous?.wire === 'redis' && f.at?.role === 'own' && f.at.wire === 'redis',
    'A crash can come between these two commands. Put the check and both writes in one Lua script.',
  ],
  [
    (f) => f.twice && (f.fault === 'duplicate' || (f.cameAgain && (f.died || f.fault === 'lost-answer'))),
    'The work came again, and was done again. Store a mark for each item together with its effect, under a unique key, and skip work whose mark is there.',
  ],
  [
    (f) => f.fault === 'wipe-broker',
    'Keep each message in an outbox until its receiver confirms it, and send again what goes unconfirmed.',
  ],
];

/** Gives an empty text where the cause is not known. */
export function adviceFor(record: RunRecord, profile: StepProfile): string {
  const facts = factsOf(record, profile);
  return rules.find(([applies]) => applies(facts))?.[1] ?? '';
}

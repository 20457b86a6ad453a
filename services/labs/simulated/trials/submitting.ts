import { limits } from '../../../../shared/model/limits.ts';
import type { Payment } from '../../../../shared/model/messages.ts';
import { formatCents } from '../../../../shared/model/money.ts';
import type { NodeId } from '../../../../shared/model/network.ts';
import { type Call, transfer } from '../../../../shared/sim/calls.ts';
import type { Move } from '../../../../shared/sim/moves.ts';
import { idealConditions, type Scheduler } from '../../../../shared/sim/scheduler.ts';
import type { World } from '../../../../shared/sim/world.ts';
import {
  callAtOnce,
  callInTurn,
  databaseFaults,
  failuresInARow,
  failureThenFreeze,
  faultsTogether,
  longQueue,
} from './building-blocks.ts';
import { aimedFaults, type Criterion, exploration, randomFaults, type Trial } from './rubric.ts';
import { keyFamilies, type Work } from './work.ts';

/**
 * Checks that a request is answered `accepted` by the worker that recorded it, and `replayed` by any other. No table
 * says which worker that was, so this follows the commits.
 */
function watchAnswers({ observers, ledgers, network }: World): void {
  /** By worker and key, from the commit until that worker answers or gives up. */
  const written = new Map<string, 'surely' | 'perhaps'>();
  let move: Move | undefined;
  observers.push({
    moving(next) {
      move = next;
    },
    happened(happening) {
      if (!move || !('worker' in move) || move.node !== network.clearing) return;
      const certainty = move.type === 'step' ? 'surely' : 'perhaps';
      if (happening.type === 'committed') {
        for (const { id } of happening.changes.transfers) written.set(`${move.worker} ${id}`, certainty);
      }
      if (!('request' in happening) || happening.request.call.type !== 'submit') return;
      const { id } = happening.request.call.request;
      const wrote = written.get(`${move.worker} ${id}`);
      written.delete(`${move.worker} ${id}`);
      const stored = ledgers.clearing.transfers.get(id);
      if (happening.type !== 'answered') return;
      const { outcome, request } = happening;
      const given = 'rejected' in outcome ? outcome.rejected : outcome.replayed ? 'replayed' : 'accepted';
      const { from, to, amount } = request.call.request as Payment;
      const expect = (wanted: string, why: string): void => {
        if (given === wanted) return;
        ledgers.violate('answers', `Your submit replied '${given}' and should have replied '${wanted}': ${why}.`);
      };
      if (!stored) {
        const cure = "It should commit first, and then reply 'accepted'.";
        ledgers.violate('answers', `Your submit replied '${given}' for ${id}, but has not committed it. ${cure}`);
      } else if (stored.from !== from || stored.to !== to || stored.amount !== amount) {
        const other = `${formatCents(stored.amount)} from ${stored.from} to ${stored.to}`;
        expect('key-reused', `the key ${id} names another transfer, of ${other}`);
      } else if (wrote === 'surely') {
        expect('accepted', `this very call recorded ${id}`);
      } else if (!wrote || given === 'key-reused') {
        expect('replayed', `the same transfer was on record as ${id} already`);
      }
    },
  });
}

/** With both legs in one queue there is far less to explore. */
function withinOneBank(work: Work): Call {
  return work.transfer(work.pick(work.directPairs((from, to) => from.bank === to.bank)));
}

/** Requests with the key of `call`, each as close to it as a different transfer can be. */
export function misusesOf(work: Work, call: Call): Call[] {
  if (call.type !== 'submit') return [];
  const { id, from, to, amount } = call.request;
  const amounts = [2n * amount, amount / 2n, amount + 1n, amount - 1n, amount + 2n ** 32n, amount * 10n];
  const pairs = work.directPairs((payer, payee) => {
    return (payer.id === from) !== (payee.id === to) || (payer.id === to && payee.id === from);
  });
  return [
    ...amounts
      .filter((other) => other > 0n && other <= limits.maxTransferCents)
      .map((other) => transfer(id, from, to, other)),
    ...pairs.map(([payer, payee]) => transfer(id, payer.id, payee.id, amount)),
  ];
}

/** Two transfers whose fields read the same when they are run together, such as 5 cents to A11 and 15 to A1. */
export const runTogether = aimedFaults(6, (scheduler, work) => {
  const pairs = work.directPairs();
  const requests = pairs.flatMap(([from, to]) =>
    pairs.flatMap(([payer, payee]) => {
      const digits = payer === from && to.id.startsWith(payee.id) ? to.id.slice(payee.id.length) : '';
      return /^[1-9]\d*$/.test(digits)
        ? [[transfer('t1', from.id, to.id, 5n), transfer('t1', from.id, payee.id, BigInt(`${digits}5`))]]
        : [];
    }),
  );
  callInTurn(scheduler, requests[0] ?? []);
});

/** What a second caller sends under the key of `call`. */
type Repeat = (work: Work, call: Call) => Call;
export const same: Repeat = (_, call) => call;
export const misuse: Repeat = (work, call) => work.pick(misusesOf(work, call));
export const either: Repeat = (work, call) => work.random.pick([same, same, misuse])(work, call);

export function withRepeats(repeat: Repeat): (work: Work) => Call[] {
  return (work) => {
    const calls = work.transfers(3);
    return [...calls.flatMap((call) => [call, repeat(work, call)]), ...calls];
  };
}

export function restart(scheduler: Scheduler): void {
  scheduler.kill(scheduler.world.network.clearing, 0);
}

export const repeatsInTurn = aimedFaults(3, (scheduler, work) => {
  const calls = work.transfers(2);
  callInTurn(scheduler, [...calls.slice(0, 1), ...calls, ...calls, ...calls]);
});

const oldRepeats = aimedFaults(
  1,
  (scheduler, work, size) => {
    const calls = work.transfers(size);
    callAtOnce(scheduler, calls);
    scheduler.settle();
    callInTurn(scheduler, [...calls.slice(0, 3), ...calls.slice(-1)]);
  },
  longQueue,
);

/** The same money under keys that look alike, and then each again. */
const alikeKeys: Trial[] = keyFamilies.map((keys) =>
  aimedFaults(
    1,
    (scheduler, work, size) => {
      const [[from, to], amount] = [work.pick(work.directPairs()), work.amount()];
      const calls = keys.slice(0, size).map((key) => transfer(key, from.id, to.id, amount));
      callInTurn(scheduler, [...calls, ...calls]);
    },
    keys.length,
  ),
);

export function faultsAtClearing(
  bounds: { crashes?: number; databaseFaults?: number; faults?: number },
  repeat?: Repeat,
): Trial {
  return exploration(1, (work) => {
    const call = withinOneBank(work);
    return { calls: repeat ? [call, repeat(work, call)] : [call], faultsAt: [work.network.clearing], bounds };
  });
}

export const failingRequests = failuresInARow((work) => {
  const call = work.transfer();
  return [call, call];
});

/** `others` are the further ways in which a second caller may use the key. */
export function twoWorkers(points: number, others: readonly Repeat[]): Criterion {
  const racing = (repeat: Repeat): Trial[] => [
    // The second worker runs 0 to 2 steps behind the first.
    ...[0, 1, 2].map((lagMs) =>
      aimedFaults(2, (scheduler, work) => {
        scheduler.apply({ type: 'start', node: work.network.clearing, worker: 1 });
        scheduler.settle();
        const call = work.transfer();
        scheduler.conditions = idealConditions();
        scheduler.call(call);
        scheduler.call(repeat(work, call), lagMs);
        scheduler.settle();
        callInTurn(scheduler, [call, call, repeat(work, call), repeat(work, call)]);
      }),
    ),
    exploration(1, (work) => {
      const [call, at] = [withinOneBank(work), [work.network.clearing]];
      return { calls: [call, repeat(work, call)], secondWorkers: at, faultsAt: at, bounds: { preemptions: 1 } };
    }),
    randomFaults(6, ['second-worker', 'pause'], withRepeats(repeat)),
  ];
  const repeated = (work: Work): { at: NodeId[]; calls: Call[] } => {
    const call = work.transfer();
    const repeat = (): Call => work.random.pick([same, ...others])(work, call);
    return { at: [work.network.clearing], calls: [call, repeat(), call, repeat()] };
  };
  const combined = [
    ...others.flatMap(racing),
    ...failureThenFreeze(repeated),
    faultsTogether(40, ['second-worker', 'crash', ...databaseFaults], repeated),
  ];
  return { name: 'Two workers can get the same request at once', points, trials: racing(same), combined };
}

export function anything(points: number, repeat: Repeat, more: readonly Trial[] = []): Criterion {
  return {
    name: 'Nothing else goes wrong, with any keys, amounts and banks',
    points,
    trials: [
      ...alikeKeys,
      ...more,
      oldRepeats,
      { ...faultsAtClearing({ crashes: 1, databaseFaults: 1, faults: 1 }), runs: 4 },
      randomFaults(16, ['crash', ...databaseFaults, 'second-worker', 'pause'], withRepeats(repeat)),
    ],
  };
}

export const common = { unpromised: ['conservation', 'status'], watch: watchAnswers } as const;

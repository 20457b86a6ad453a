import { carriesMessages, type Packet } from '../model/packets.ts';
import type { Commit } from './consequences.ts';
import type { Move } from './moves.ts';
import { allFaultKinds, type FaultKind } from './random-faults.ts';
import type { Happening } from './worker.ts';
import type { Observer, World } from './world.ts';

/** Code paths that only some runs take. They are counted because a simulation proves nothing about one it missed. */
export const rarePaths = [
  'local-transfer',
  'direct-transfer',
  'holding-transfer',
  'group-commit',
  'refused-on-the-spot',
  'refused-by-bank',
  'returned',
  'account-opened',
  'account-closed',
  'caller-retried',
  'request-replayed',
  'key-reused',
  'redelivery-skipped',
  'gap-ignored',
  'job-handed-back',
  'node-joined',
  'paid-with-approval',
  'paid-offline',
  'withdrawal-timed-out',
  'offline-limit-reached',
  'declined-on-restart',
  'approval-reversed',
  'penalty-charged',
  'link-halted',
  'link-resumed',
] as const;

export type Milestone = FaultKind | (typeof rarePaths)[number];
export type Reached = Record<Milestone, number>;

export function nothingReached(): Reached {
  return Object.fromEntries([...allFaultKinds, ...rarePaths].map((name) => [name, 0])) as Reached;
}

const faultOfMove: Partial<Record<Move['type'], FaultKind>> = {
  crash: 'crash',
  'failed-transaction': 'failed-transaction',
  'unknown-commit': 'unknown-commit',
  drop: 'drop',
  duplicate: 'duplicate',
  cut: 'partition',
  restore: 'restore',
};

/** Counts the faults and rare code paths that really occurred in a run, as opposed to those that were enabled. */
export class Coverage implements Observer {
  readonly reached = nothingReached();
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
    this.reached['second-worker'] = world.setup.secondWorkers?.length ?? 0;
  }

  moving(move: Move, packet?: Packet): void {
    const { broker } = this.#world;
    if (move.type === 'wipe-broker' && broker.packets().length > 0) this.reached['wipe-broker']++;
    if (move.type !== 'deliver' || !packet) return;
    // Count a delay only if this packet has overtaken an earlier one from the same sender.
    if (broker.inbox(move.node).find(({ from }) => from === move.from) !== packet) this.reached.delay++;
  }

  moved(move: Move): void {
    if (move.type === 'step') return;
    const fault = move.type === 'start' && move.worker > 0 ? 'second-worker' : faultOfMove[move.type];
    if (fault) this.reached[fault]++;
  }

  happened(happening: Happening): void {
    if (happening.type === 'committed') this.#committed(happening);
    else if (happening.type === 'unanswered') this.reached['caller-retried']++;
    else if (happening.type === 'handed-back') this.reached['job-handed-back']++;
    else if (happening.type === 'answered') {
      const { outcome } = happening;
      if ('record' in outcome && outcome.replayed) this.reached['request-replayed']++;
      if ('rejected' in outcome && outcome.rejected === 'key-reused') this.reached['key-reused']++;
    }
  }

  #committed({ node, task, purpose, before, changes }: Commit): void {
    const { reached } = this;
    if (changes.transfers.length > 1) reached['group-commit']++;
    if (purpose === 'halt')
      for (const { haltToken } of changes.links) reached[haltToken ? 'link-halted' : 'link-resumed']++;
    if (purpose === 'join' && changes.node) reached['node-joined']++;
    for (const { route, refusal } of changes.transfers)
      reached[refusal ? 'refused-on-the-spot' : (`${route}-transfer` as const)]++;
    for (const { kind } of changes.steps)
      if (kind !== 'released') reached[kind === 'refused' ? 'refused-by-bank' : 'returned']++;
    if (purpose === 'register')
      for (const { closed } of changes.listings) reached[closed ? 'account-closed' : 'account-opened']++;
    for (const { kind, amount } of changes.entries) {
      if (kind === 'penalty' && amount > 0n) reached['penalty-charged']++;
      if (kind === 'reversal' && amount > 0n) reached['approval-reversed']++;
    }
    for (const { atm, status, mode, reason } of changes.withdrawals) {
      if (atm !== node) continue;
      if (purpose === 'time-out') reached['withdrawal-timed-out']++;
      if (status === 'dispensed') reached[mode === 'normal' ? 'paid-with-approval' : 'paid-offline']++;
      if (reason === 'offline-limit') reached['offline-limit-reached']++;
      if (reason === 'restarted') reached['declined-on-restart']++;
    }
    if (task.type !== 'packet' || !carriesMessages(task.packet)) return;
    const { from, after } = task.packet;
    const nq = before.links.find(({ peer }) => peer === from)?.nq ?? 0;
    if (nq !== after.seq) reached[nq > after.seq ? 'redelivery-skipped' : 'gap-ignored']++;
  }
}

import type { Purpose } from './effects.ts';
import { carriesMessages, type Packet } from './packets.ts';
import { type Changes, didWork } from './store.ts';

export const crashPoints = [
  'submit:before-commit',
  'submit:after-commit',
  'send:before-publish',
  'send:after-publish',
  'apply:before-commit',
  'apply:after-commit',
  'release:before-commit',
  'release:after-commit',
  'dispense:before-commit',
  'dispense:after-commit',
] as const;

export type CrashPoint = (typeof crashPoints)[number];

// The crash points that a commit passes. A crash point is a named moment, just before or after a commit or a send, at
// which a test can kill the node. A transaction that does no work passes none.

export function commitPoints(moment: 'before' | 'after', purpose: Purpose, changes: Changes): CrashPoint[] {
  const points: CrashPoint[] = [];
  if ((purpose === 'submit' || purpose === 'apply' || purpose === 'release') && didWork(changes)) {
    points.push(`${purpose}:${moment}-commit`);
  }
  if (changes.withdrawals.some(({ status }) => status === 'dispensed')) points.push(`dispense:${moment}-commit`);
  return points;
}

export function publishPoints(moment: 'before' | 'after', packet: Packet): CrashPoint[] {
  return carriesMessages(packet) ? [`send:${moment}-publish`] : [];
}

import type { CrashPoint } from '../model/crash-points.ts';

type Work = CrashPoint extends `${infer Name}:${string}` ? Name : never;

const works: Record<Work, string> = {
  submit: 'accepting a transfer',
  send: 'sending a message',
  apply: 'applying a message',
  release: 'releasing held money',
  dispense: 'paying cash',
};

/** What a node is doing when it reaches the point. */
export function workAt(point: CrashPoint): string {
  return works[point.split(':')[0] as Work];
}

import type { Steering } from '../../control/network-control.ts';
import type { Fault } from '../../model/faults.ts';
import type { NodeId } from '../../model/network.ts';
import type { Safeguard } from '../../safeguards/safeguards.ts';
import type { Call } from '../../sim/calls.ts';
import { toPlainJson } from '../../sim/plain-json.ts';
import { TraceHash } from '../../sim/trace-hash.ts';

// A simulation is deterministic, so what was done to it, and when, is all that a link needs to bring its state back.

export type UserAction =
  | { readonly call: Call }
  | { readonly fault: Fault | 'repair' }
  | { readonly node: NodeId; readonly steering: Steering }
  | { readonly without: readonly Safeguard[] };

export type ActionHistory = readonly (readonly [atMs: number, action: UserAction])[];

/** More than this would make a link too long to share, or too slow to open. */
export const linkLimits = { actions: 60, ms: 4 * 3_600_000 };
const tooLong = 'too-long';

export function encodeHistory(history: ActionHistory): string {
  if (!fitsInLink(history)) return tooLong;
  const bytes = String.fromCharCode(...new TextEncoder().encode(toPlainJson(history)));
  const body = btoa(bytes).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
  return `${body}.${checksumOf(body)}`;
}

/** Throws an error that says what is wrong with the text. */
export function decodeHistory(text: string): ActionHistory {
  if (text === tooLong) throw new Error('More had been done on that network than a link can hold.');
  const [body = ''] = text.split('.');
  if (text !== `${body}.${checksumOf(body)}`) throw new Error('It is damaged: its end is cut off or changed.');
  const bytes = Uint8Array.from(atob(body.replaceAll('-', '+').replaceAll('_', '/')), (byte) => byte.charCodeAt(0));
  const history = JSON.parse(new TextDecoder().decode(bytes), (_key, it) => (it?.cents ? BigInt(it.cents) : it));
  return fitsInLink(history) ? history : decodeHistory(tooLong);
}

function fitsInLink(history: ActionHistory): boolean {
  return history.length <= linkLimits.actions && history.every(([atMs]) => atMs >= 0 && atMs <= linkLimits.ms);
}

function checksumOf(text: string): string {
  const hash = new TraceHash();
  hash.addText(text);
  return hash.digest.slice(0, 8);
}

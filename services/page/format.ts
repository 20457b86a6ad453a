import type { PicturedNode } from '../../shared/api/live.ts';
import { dollars, formatCount } from '../../shared/report/figures.ts';
import { queueTitle } from '../../shared/report/wording.ts';

export function signedDollars(amount: string): string {
  return `${amount.startsWith('-') ? '' : '+'}${dollars(amount)}`;
}

export function shortDollars(amount: string): string {
  return dollars(amount).replace(/\.00$/, '');
}

export function numbers({ first, last }: { readonly first: number; readonly last: number }): string {
  return first === last ? `#${formatCount(first)}` : `#${formatCount(first)}–${formatCount(last)}`;
}

export function clockTime(at: number | string): string {
  return new Date(at).toLocaleTimeString('en-GB');
}

/** `2 Jan 2027, 13:05:46`, in the reader's time zone. */
export function dateAndTime(at: string): string {
  return new Date(at).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'medium' });
}

/** A letter or two needs the word in front. A longer id is a name already. */
export function nodeName({ id, role }: Pick<PicturedNode, 'id' | 'role'>): string {
  return role === 'atm' || id.length > 2 ? id : `Bank ${id}`;
}

/** Long names keep their ends, where two of them are most likely to differ. */
export function shortQueueTitle(name: string): string {
  return queueTitle(name.replace(/[^>]{3,}([^>]{6})(?=>|$)/g, '…$1'));
}

/** `payee-closed` as ` (payee closed)`, to follow a status. */
export function because(reason: string | undefined): string {
  return reason ? ` (${reason.replaceAll('-', ' ')})` : '';
}

import type { JSX } from 'preact';
import type { WithdrawalTimelineView } from '../../../shared/api/timeline.ts';
import type { TransferView } from '../../../shared/api/transfers.ts';
import { because, dollars } from '../format.ts';

export function TransferSentence({ transfer }: { readonly transfer: TransferView }): JSX.Element {
  const { amount, from, to, route, status, reason } = transfer;
  return (
    <>
      {dollars(amount)} from {from} to {to} by the {route} route is <b>{status}</b>
      {because(reason)}.
    </>
  );
}

export function WithdrawalSentence({ withdrawal }: Pick<WithdrawalTimelineView, 'withdrawal'>): JSX.Element {
  const { atm, status, amount, account, mode, reason } = withdrawal;
  return (
    <>
      {atm} <b>{status === 'asking' ? 'is asking for' : status}</b> {dollars(amount)} from {account} in {mode} mode
      {because(reason)}.
    </>
  );
}

import type { JSX } from 'preact';
import type { WithdrawalTimelineView } from '../../../shared/api/timeline.ts';
import type { TransferView } from '../../../shared/api/transfers.ts';
import { dollars } from '../../../shared/report/figures.ts';
import { because } from '../format.ts';

/** The `brief` sentence is for a reader who has not met routes yet. */
export function TransferSentence({ transfer, brief }: { transfer: TransferView; brief?: boolean }): JSX.Element {
  const { amount, from, to, route, status, reason } = transfer;
  return (
    <>
      {dollars(amount)} from {from} to {to} {!brief && `by the ${route} route `}is <b>{status}</b>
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

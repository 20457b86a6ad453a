import type { JSX } from 'preact';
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

import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Picture } from '../../../shared/api/live.ts';
import { client } from '../connection/api.ts';
import { because, dollars } from '../format.ts';
import { AccountField, firstCustomers, SelectField, TextField } from './fields.tsx';
import { amountFrom, type KeyedRequest, newPageKey, RequestForm } from './request-form.tsx';

/** While deliveries are held, an ATM answers "not decided yet" for longer than one request lasts. */
const keepAskingMs = 120_000;

export function WithdrawalForm({ picture }: { readonly picture: Picture }): JSX.Element {
  const atms = picture.nodes.filter(({ role }) => role === 'atm').map(({ id }) => id);
  const [atm, setAtm] = useState(atms[0] ?? '');
  const [account, setAccount] = useState(firstCustomers(picture)[0] ?? '');
  const [amount, setAmount] = useState('20');
  if (atms.length === 0) return <p class="hint">This network has no ATM.</p>;

  function prepare(): KeyedRequest {
    const request = { id: newPageKey(), atm, account, amount: amountFrom(amount) };
    let answeredBefore = false;
    return async (say) => {
      const onRetry = ({ message }: Error): void => say({ tone: 'plain', words: `${message} Still asking…` });
      const { status, mode, reason } = await client({ retryForMs: keepAskingMs, onRetry }).withdraw(request);
      const words = (
        <>
          {answeredBefore && <b>Same key, so the same answer. </b>}
          {atm} <b>{status}</b> {dollars(request.amount)} from {account} in {mode} mode
          {because(reason)}.
        </>
      );
      answeredBefore = true;
      say({ tone: status === 'dispensed' ? 'good' : 'warn', words });
    };
  }

  return (
    <RequestForm label="Withdrawal" verb="Withdraw" prepare={prepare}>
      <SelectField label="ATM" value={atm} options={atms.map((id) => [id, id])} onChange={setAtm} />
      <AccountField label="Account" picture={picture} value={account} onChange={setAccount} />
      <TextField label="Amount" amount value={amount} onChange={setAmount} />
    </RequestForm>
  );
}

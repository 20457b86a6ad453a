import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Picture } from '../../../shared/api/live.ts';
import { withdrawalReference } from '../../../shared/model/records.ts';
import { source } from '../connection/source.ts';
import { WithdrawalSentence } from '../inside/sentences.tsx';
import { TimelineLink } from '../inside/tabs.tsx';
import { AccountField, firstCustomers, SelectField, TextField } from './fields.tsx';
import { type Answer, amountFrom, RequestForm } from './request-form.tsx';

/** While deliveries are held, an ATM answers "not decided yet" for longer than one request lasts. */
const keepAskingMs = 120_000;

/** `replayed` will not do: a first answer that took several attempts has it too. */
let answeredKey: string | undefined;

type Fields = Record<'atm' | 'account' | 'amount', string>;

export function WithdrawalForm({ picture }: { readonly picture: Picture }): JSX.Element {
  const atms = picture.nodes.filter(({ role }) => role === 'atm').map(({ id }) => id);
  const [atm, setAtm] = useState(atms[0] ?? '');
  const [account, setAccount] = useState(firstCustomers(picture)[0] ?? '');
  const [amount, setAmount] = useState('20');
  if (atms.length === 0) return <p class="hint">This network has no ATM.</p>;

  const read = (): Fields => ({ atm, account: account.trim(), amount: amountFrom(amount) });
  return (
    <RequestForm label="Withdrawal" verb="Withdraw" read={read} send={send}>
      <SelectField label="ATM" value={atm} options={atms.map((id) => [id, id])} onChange={setAtm} />
      <AccountField label="Account" picture={picture} value={account} onChange={setAccount} />
      <TextField label="Amount" amount value={amount} onChange={setAmount} />
    </RequestForm>
  );
}

async function send(request: Fields & { id: string }, say: (answer: Answer) => void): Promise<void> {
  const onRetry = ({ message }: Error): void => say({ tone: 'plain', words: `${message} Still asking…` });
  const withdrawal = await source.client({ retryForMs: keepAskingMs, onRetry }).withdraw(request);
  const words = (
    <>
      {answeredKey === request.id && <b>Same key, so the same answer. </b>}
      <WithdrawalSentence withdrawal={{ ...withdrawal, atm: request.atm }} />{' '}
      <TimelineLink to={withdrawalReference(request)}>See its timeline</TimelineLink>
    </>
  );
  answeredKey = request.id;
  say({ tone: withdrawal.status === 'dispensed' ? 'good' : 'warn', words });
}

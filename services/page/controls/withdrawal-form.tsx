import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Picture } from '../../../shared/api/live.ts';
import type { WithdrawalTimelineView } from '../../../shared/api/timeline.ts';
import { blankIfUnknown } from '../../../shared/client/errors.ts';
import { withdrawalReference } from '../../../shared/model/records.ts';
import { dollars } from '../../../shared/report/figures.ts';
import { controls } from '../connection/live-state.ts';
import { source } from '../connection/source.ts';
import { WithdrawalSentence } from '../inside/sentences.tsx';
import { TimelineLink } from '../inside/tabs.tsx';
import { AccountField, firstCustomers, SelectField, TextField } from './fields.tsx';
import { amountFrom, RequestForm } from './request-form.tsx';
import type { Operation, RequestAnswer } from './sent-requests.ts';
import { Term } from './term.tsx';

/** While deliveries are held, an ATM answers "not decided yet" for longer than one request lasts. */
const keepAskingMs = 120_000;

const tones = { asking: 'plain', dispensed: 'good', declined: 'warn' } as const;

type WithdrawalFields = Record<'atm' | 'account' | 'amount', string>;

export function WithdrawalForm({ picture }: { readonly picture: Picture }): JSX.Element {
  const atms = picture.nodes.filter(({ role }) => role === 'atm').map(({ id }) => id);
  const [atm, setAtm] = useState(atms[0] ?? '');
  const [account, setAccount] = useState(firstCustomers(picture)[0] ?? '');
  const [amount, setAmount] = useState('20');
  if (atms.length === 0) return <p class="hint">This network has no ATM.</p>;

  const read = (): Operation => withdrawalOf({ atm, account: account.trim(), amount: amountFrom(amount) });
  return (
    <RequestForm label="Withdrawal" verb="Withdraw" read={read}>
      <SelectField label="ATM" value={atm} options={atms.map((id) => [id, id])} onChange={setAtm} />
      <AccountField label="Account" picture={picture} value={account} onChange={setAccount} />
      <TextField label="Amount" amount value={amount} onChange={setAmount} />
      {controls.value?.pace === 'step' && (
        <p class="notice warn">
          An ATM waits one minute for its answer. If you have not delivered it by then, the ATM decides alone, in{' '}
          <Term name="partition mode" />.
        </p>
      )}
    </RequestForm>
  );
}

function withdrawalOf(fields: WithdrawalFields): Operation {
  const { atm, account, amount } = fields;
  return {
    fields,
    summary: `${dollars(amount)} from ${account} at ${atm}`,
    retryForMs: keepAskingMs,
    async send(id, patience, seenBefore) {
      const withdrawal = await source.client(patience).withdraw({ ...fields, id });
      // The API's `replayed` will not do alone: a first answer that took several attempts has it too.
      return { ...answerOf({ ...withdrawal, atm }), replayed: withdrawal.replayed && seenBefore };
    },
    lookUp: (id) =>
      source
        .client()
        .withdrawalTimeline(withdrawalReference({ atm, id }))
        .then(({ withdrawal }) => answerOf(withdrawal), blankIfUnknown),
  };
}

function answerOf(withdrawal: WithdrawalTimelineView['withdrawal']): RequestAnswer {
  const words = (
    <>
      <WithdrawalSentence withdrawal={withdrawal} />{' '}
      <TimelineLink to={withdrawalReference(withdrawal)}>See its timeline</TimelineLink>
    </>
  );
  return { tone: tones[withdrawal.status], words, final: withdrawal.status !== 'asking' };
}

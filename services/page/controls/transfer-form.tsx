import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Picture } from '../../../shared/api/live.ts';
import type { TransferBody, TransferView } from '../../../shared/api/transfers.ts';
import { blankIfUnknown } from '../../../shared/client/errors.ts';
import { dollars } from '../../../shared/report/figures.ts';
import { showsEverything } from '../address.ts';
import { answers } from '../connection/live-state.ts';
import { source } from '../connection/source.ts';
import { TransferSentence } from '../inside/sentences.tsx';
import { TimelineLink } from '../inside/tabs.tsx';
import { AccountField, firstCustomers, SelectField, TextField } from './fields.tsx';
import { amountFrom, RequestForm } from './request-form.tsx';
import type { Operation, RequestAnswer } from './sent-requests.ts';

const tones = { pending: 'plain', settled: 'good', refused: 'warn', returned: 'warn' } as const;

/** The `simple` form has no fields, and sends what the full one starts with. */
export function TransferForm({ picture, simple }: { readonly picture: Picture; readonly simple?: true }): JSX.Element {
  const [payer = '', payee = ''] = firstCustomers(picture);
  const [from, setFrom] = useState(payer);
  const [to, setTo] = useState(payee);
  const [amount, setAmount] = useState('10');
  const [route, setRoute] = useState('');
  const [memo, setMemo] = useState('');

  const read = (): Operation =>
    transferOf({
      from: from.trim(),
      to: to.trim(),
      amount: amountFrom(amount),
      route: route === 'direct' || route === 'holding' ? route : undefined,
      memo: memo || undefined,
    });

  if (simple) {
    return (
      <RequestForm simple label="Transfer" verb="Send" read={read}>
        {to ? `$${amount} from ${from} to ${to}` : 'This network has no two accounts yet.'}
      </RequestForm>
    );
  }
  return (
    <RequestForm label="Transfer" verb="Send" read={read}>
      <AccountField label="From" picture={picture} value={from} onChange={setFrom} />
      <AccountField label="To" picture={picture} value={to} onChange={setTo} />
      <TextField label="Amount" amount value={amount} onChange={setAmount} />
      <SelectField
        label="Route"
        term="route"
        value={route}
        options={[
          ['', 'Automatic'],
          ['direct', 'Direct'],
          ['holding', 'Holding'],
        ]}
        onChange={setRoute}
      />
      <TextField label="Memo" value={memo} onChange={setMemo} />
    </RequestForm>
  );
}

function transferOf(fields: TransferBody & { amount: string }): Operation {
  return {
    fields,
    summary: `${dollars(fields.amount)} from ${fields.from} to ${fields.to}`,
    retryForMs: 0,
    async send(id, patience) {
      const { replayed, ...first } = await source.client(patience).transfer({ ...fields, id });
      // A repeat gets the first answer again, which may have been overtaken long ago.
      const current = replayed ? await lookUp(id).catch(() => undefined) : undefined;
      return { ...(current ?? answerOf(first)), replayed };
    },
    lookUp,
  };
}

/** A timeline costs more, but comes from the clearing bank's database, which answers while that bank is down. */
function lookUp(id: string): Promise<RequestAnswer | undefined> {
  const client = source.client();
  const reading = answers(({ role }) => role === 'clearing')
    ? client.getTransfer(id)
    : client.timeline(id).then(({ transfer }) => transfer);
  return reading.then(answerOf, blankIfUnknown);
}

function answerOf(transfer: TransferView): RequestAnswer {
  const words = (
    <>
      <TransferSentence brief={!showsEverything.value} transfer={transfer} />{' '}
      <TimelineLink to={transfer.id}>See its timeline</TimelineLink>
    </>
  );
  return { tone: tones[transfer.status], words, final: transfer.status !== 'pending' };
}

import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Picture } from '../../../shared/api/live.ts';
import type { TransferBody, TransferView } from '../../../shared/api/transfers.ts';
import { answers } from '../connection/live-state.ts';
import { source } from '../connection/source.ts';
import { TransferSentence } from '../inside/sentences.tsx';
import { TimelineLink } from '../inside/tabs.tsx';
import { AccountField, firstCustomers, SelectField, TextField } from './fields.tsx';
import { type Answer, amountFrom, RequestForm } from './request-form.tsx';

/** Short, because a browser has few connections to one host and a held transfer would keep one for long. */
const askEveryMs = 400;

const tones = { pending: 'plain', settled: 'good', refused: 'warn', returned: 'warn' } as const;

export function TransferForm({ picture }: { readonly picture: Picture }): JSX.Element {
  const [payer = '', payee = ''] = firstCustomers(picture);
  const [from, setFrom] = useState(payer);
  const [to, setTo] = useState(payee);
  const [amount, setAmount] = useState('10');
  const [route, setRoute] = useState('');
  const [memo, setMemo] = useState('');

  const read = (): TransferBody => ({
    from: from.trim(),
    to: to.trim(),
    amount: amountFrom(amount),
    route: route === 'direct' || route === 'holding' ? route : undefined,
    memo: memo || undefined,
  });

  return (
    <RequestForm label="Transfer" verb="Send" read={read} send={send}>
      <AccountField label="From" picture={picture} value={from} onChange={setFrom} />
      <AccountField label="To" picture={picture} value={to} onChange={setTo} />
      <TextField label="Amount" amount value={amount} onChange={setAmount} />
      <SelectField
        label="Route"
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

async function send(request: TransferBody & { id: string }, say: (answer: Answer) => boolean): Promise<void> {
  const { replayed, ...first } = await source.client().transfer(request);
  // A repeat gets the first answer again, which may have been overtaken long ago.
  const transfer = replayed ? await lookUp(first) : first;
  void follow(transfer, (news) => say(answerOf(news, replayed)));
}

async function follow(first: TransferView, show: (transfer: TransferView) => boolean): Promise<void> {
  for (let transfer = first; show(transfer) && transfer.status === 'pending'; ) {
    await new Promise((resolve) => setTimeout(resolve, askEveryMs));
    // While the clearing bank is down the transfer is still pending, as far as anyone knows.
    if (answers(({ role }) => role === 'clearing')) transfer = await lookUp(transfer);
  }
}

function lookUp(known: TransferView): Promise<TransferView> {
  return source
    .client()
    .getTransfer(known.id)
    .catch(() => known);
}

function answerOf(transfer: TransferView, replayed: boolean): Answer {
  const words = (
    <>
      {replayed && <b>Same key, so nothing moved again. </b>}
      <TransferSentence transfer={transfer} /> <TimelineLink to={transfer.id}>See its timeline</TimelineLink>
    </>
  );
  return { tone: tones[transfer.status], words };
}

import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Picture } from '../../../shared/api/live.ts';
import { dollars } from '../../../shared/report/figures.ts';
import { answers } from '../connection/live-state.ts';
import { source } from '../connection/source.ts';
import { AccountField } from '../controls/fields.tsx';
import { dateAndTime, signedDollars } from '../format.ts';
import { Pager, usePaging } from './pager.tsx';
import { Table } from './scrolling.tsx';
import { TimelineLink } from './tabs.tsx';
import { usePolled } from './use-polled.ts';

const rowsPerPage = 25;

export function Statement({ picture }: { readonly picture: Picture }): JSX.Element {
  const [chosen, choose] = useState<string>();
  const typed = chosen ?? picture.nodes.flatMap(({ accounts }) => accounts)[0]?.id ?? '';
  const account = typed.trim();
  const paging = usePaging(account);
  const after = paging.cursor;
  const { value, error } = usePolled(`${account} ${after}`, async () => {
    if (!account) throw new Error('Type an account.');
    if (!answers(({ accounts }) => accounts.some(({ id }) => id === account))) {
      throw new Error(`The node that holds ${account} cannot answer now.`);
    }
    return source.client().statement(account, { order: 'newest', limit: rowsPerPage, after });
  });
  return (
    <>
      <div class="picker">
        <AccountField label="Account" picture={picture} internal value={typed} onChange={choose} />
        <p class="hint">{value && `It was opened with ${dollars(value.opening)}.`}</p>
        <Pager paging={paging} older={value?.next} />
      </div>
      {error && <p class="notice bad">{error}</p>}
      {value?.entries.length === 0 && <p class="nothing">This account has no entries yet.</p>}
      {value && value.entries.length > 0 && (
        <Table
          label={`Statement of ${account}`}
          columns={['Time', 'Entry', 'Counterparty', 'Memo', 'Key', 'Amount', 'Balance']}
        >
          {value.entries.map(({ position, at, kind, counterparty, memo, reference, amount, balance }) => (
            <tr key={position}>
              <td>{dateAndTime(at)}</td>
              <td>{kind}</td>
              <td>{counterparty}</td>
              <td class="memo">{memo}</td>
              <td class="key">
                <TimelineLink to={reference} />
              </td>
              <td class="amount">{signedDollars(amount)}</td>
              <td class="amount">{dollars(balance)}</td>
            </tr>
          ))}
        </Table>
      )}
    </>
  );
}

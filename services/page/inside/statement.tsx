import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Picture } from '../../../shared/api/live.ts';
import { client } from '../connection/api.ts';
import { answers } from '../connection/live-network.ts';
import { AccountField } from '../controls/fields.tsx';
import { clockTime, dollars, signedDollars } from '../format.ts';
import { Pager, useCursor } from './pager.tsx';
import { Table } from './scrolling.tsx';
import { usePolled } from './use-polled.ts';

const rowsPerPage = 25;

export function Statement({ picture }: { readonly picture: Picture }): JSX.Element {
  const [chosen, choose] = useState<string>();
  const typed = chosen ?? picture.nodes.flatMap(({ accounts }) => accounts)[0]?.id ?? '';
  const account = typed.trim();
  const [after, setAfter] = useCursor(account);
  const { value, error } = usePolled(`${account} ${after}`, async () => {
    if (!account) throw new Error('Type an account.');
    if (!answers(({ accounts }) => accounts.some(({ id }) => id === account))) {
      throw new Error(`The node that holds ${account} cannot answer now.`);
    }
    return client().statement(account, { order: 'newest', limit: rowsPerPage, after });
  });
  return (
    <>
      <div class="picker">
        <AccountField label="Account" picture={picture} internal value={typed} onChange={choose} />
        <p class="hint">{value && `It was opened with ${dollars(value.opening)}.`}</p>
        <Pager cursor={after} older={value?.next} onChange={setAfter} />
      </div>
      {error && <p class="notice bad">{error}</p>}
      {value?.entries.length === 0 && <p class="nothing">This account has no entries yet.</p>}
      {value && value.entries.length > 0 && (
        <Table label={`Statement of ${account}`} columns={['Time', 'Entry', 'Key', 'Amount', 'Balance']}>
          {value.entries.map(({ position, at, kind, reference, amount, balance }) => (
            <tr key={position}>
              <td>{clockTime(at)}</td>
              <td>{kind}</td>
              <td class="key">{reference}</td>
              <td class="amount">{signedDollars(amount)}</td>
              <td class="amount">{dollars(balance)}</td>
            </tr>
          ))}
        </Table>
      )}
    </>
  );
}

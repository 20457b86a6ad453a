import type { AccountId } from '../../model/network.ts';
import type { Query } from './database.ts';

/** Half come from the start of the directory, which is all of a small one, and half from around the typed id. */
export async function similarAccounts(query: Query, typed: string): Promise<AccountId[]> {
  const rows = await query<{ id: AccountId }>(
    `(SELECT id FROM directory WHERE NOT internal ORDER BY id LIMIT 200)
     UNION (SELECT id FROM directory WHERE NOT internal AND id >= $1 ORDER BY id LIMIT 100)
     UNION (SELECT id FROM directory WHERE NOT internal AND id < $1 ORDER BY id DESC LIMIT 100)
     ORDER BY id`,
    [typed],
  );
  return rows.map(({ id }) => id);
}

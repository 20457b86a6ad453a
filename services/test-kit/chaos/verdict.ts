import type { AccountListView } from '../../../shared/api/accounts.ts';
import type { AuditView } from '../../../shared/api/audit.ts';
import type { Client } from '../../../shared/client/client.ts';
import { limits } from '../../../shared/model/limits.ts';
import type { TestNetwork } from '../test-network.ts';
import type { ClientBooks } from './client-books.ts';

/** Compares the balances and transfer count that the clients expect with the banks', once all work has finished. */
export async function checkBooks(network: TestNetwork, books: ClientBooks, audit: AuditView): Promise<string[]> {
  const problems = books.differences(await allAccounts(network.client));
  const [sent, recorded] = [books.transfers.total, audit.checked.transfers];
  if (sent !== recorded) problems.push(`The clients made ${sent} transfers, and the clearing bank has ${recorded}.`);
  if (audit.unfinishedTransfers > 0) problems.push(`${audit.unfinishedTransfers} transfers never finished.`);
  return problems;
}

/** Searches the logs for uncaught errors. A node that dies of one is restarted, so nothing else would show it. */
export async function uncaughtErrors(network: TestNetwork): Promise<string[]> {
  const printed = (await network.logs()).filter((line) => !('level' in line)).map(({ msg }) => String(msg));
  // Node ends the report of an uncaught error with its version.
  if (!printed.some((line) => line.startsWith('Node.js v'))) return [];
  return [`A node died of an uncaught error: ${printed.find((line) => /^\w*(Error|Unavailable)\b/.test(line))}`];
}

async function allAccounts(client: Client): Promise<AccountListView['accounts']> {
  const accounts: AccountListView['accounts'] = [];
  let after: string | undefined;
  do {
    const page = await client.accounts({ internal: true, limit: limits.maxStatementPage, after });
    accounts.push(...page.accounts);
    after = page.next ?? undefined;
  } while (after !== undefined);
  return accounts;
}

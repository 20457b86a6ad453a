import { didYouMean } from '../../../shared/api/suggest.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Outcome, Recorded, Rejection } from '../../../shared/model/requests.ts';
import { similarAccounts } from '../../../shared/postgres/accounts.ts';
import type { RunningNode } from '../running-node.ts';

export function httpStatusOf({ rejected }: Rejection): number {
  if (rejected === 'link-halted') return 503;
  return rejected === 'account-exists' ? 409 : 422;
}

export async function suggestionFor(node: RunningNode, { rejected, unknown }: Rejection): Promise<string> {
  if (unknown === undefined) return '';
  if (rejected === 'unknown-bank') return didYouMean(unknown, node.memory.network.banks);
  return didYouMean(unknown, await similarAccounts(node.database.query, unknown));
}

/** Gives the record that a single request has made. If the request was rejected, throws the HTTP error for that. */
export async function recorded<Record>(
  node: RunningNode,
  outcome: Outcome<Record> | undefined,
): Promise<Recorded<Record>> {
  if (!outcome) throw new Error('The request got no outcome');
  if ('record' in outcome) return outcome;
  throw new ProblemError(
    httpStatusOf(outcome),
    outcome.rejected,
    outcome.detail + (await suggestionFor(node, outcome)),
  );
}

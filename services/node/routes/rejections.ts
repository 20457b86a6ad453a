import { didYouMean } from '../../../shared/api/suggest.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Outcome, Recorded, Rejection } from '../../../shared/model/requests.ts';
import type { RunningNode } from '../running-node.ts';

/** Half come from the start of the directory, which is all of a small one, and half from around the typed id. */
const similarAccounts = `
  (SELECT id FROM directory WHERE NOT internal ORDER BY id LIMIT 200)
  UNION (SELECT id FROM directory WHERE NOT internal AND id >= $1 ORDER BY id LIMIT 100)
  UNION (SELECT id FROM directory WHERE NOT internal AND id < $1 ORDER BY id DESC LIMIT 100)`;

export function statusOf({ rejected }: Rejection): number {
  return rejected === 'account-exists' ? 409 : 422;
}

export async function suggestionFor(node: RunningNode, { rejected, unknown }: Rejection): Promise<string> {
  if (unknown === undefined) return '';
  if (rejected === 'unknown-bank') return didYouMean(unknown, node.memory.network.banks);
  const rows = await node.database.query<{ id: string }>(similarAccounts, [unknown]);
  return didYouMean(
    unknown,
    rows.map(({ id }) => id),
  );
}

/** The outcome of a single request, or its rejection as a problem. */
export async function recorded<Record>(
  node: RunningNode,
  outcome: Outcome<Record> | undefined,
): Promise<Recorded<Record>> {
  if (!outcome) throw new Error('The request got no outcome');
  if ('record' in outcome) return outcome;
  throw new ProblemError(statusOf(outcome), outcome.rejected, outcome.detail + (await suggestionFor(node, outcome)));
}

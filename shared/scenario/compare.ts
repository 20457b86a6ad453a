import { formatCents } from '../model/money.ts';
import type { Expectation, Status } from './scenario.ts';
import type { ScenarioWorld } from './world.ts';

export interface AmountComparison {
  /** Such as `balance of A1`. */
  readonly subject: string;
  readonly wanted: string;
  readonly found: string;
  readonly ok: boolean;
}

/** Compares the balances, counters and statuses that a scenario's step expects with those in the network. */
export async function compare(
  { balances = {}, nq = {}, minSkipped = {}, status = {}, restarts = {} }: Expectation,
  world: ScenarioWorld,
  withdrawals: ReadonlyMap<string, Status>,
): Promise<AmountComparison[]> {
  const comparisons: AmountComparison[] = [];
  const add = (subject: string, wanted: string | number, found?: string | number, ok = found === wanted): void => {
    comparisons.push({ subject, wanted: String(wanted), found: String(found ?? 'nothing by that name'), ok });
  };

  for (const [account, wanted] of Object.entries(balances)) {
    const found = await world.balance(account);
    add(`balance of ${account}`, formatCents(wanted), found === undefined ? undefined : formatCents(found));
  }
  for (const [queue, wanted] of Object.entries(nq)) add(`NQ of ${queue}`, wanted, (await world.queue(queue))?.nq);
  for (const [queue, least] of Object.entries(minSkipped)) {
    const found = (await world.queue(queue))?.skipped;
    add(`skips on ${queue}`, `at least ${least}`, found, found !== undefined && found >= least);
  }
  for (const [id, wanted] of Object.entries(status)) {
    // A transfer and a withdrawal may share an id. The wanted status tells which is meant.
    const ofWithdrawal = wanted === 'dispensed' || wanted === 'declined';
    add(`status of ${id}`, wanted, (ofWithdrawal ? undefined : await world.status(id)) ?? withdrawals.get(id));
  }
  for (const [node, wanted] of Object.entries(restarts)) add(`restarts of ${node}`, wanted, await world.restarts(node));
  return comparisons;
}

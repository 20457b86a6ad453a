import type { AccountView } from '../../api/accounts.ts';
import { centsOf } from '../../client/amounts.ts';
import { blankIfUnknown } from '../../client/errors.ts';
import { formatCents } from '../../model/money.ts';
import type { AccountId, AccountOpening } from '../../model/network.ts';
import type { Scenario, ScenarioStep } from '../../scenario/scenario.ts';
import type { LiveClient } from '../live-network.ts';

/** For each account of a scenario, the live account that plays it. */
export type Cast = ReadonlyMap<AccountId, AccountId>;

/**
 * Finds accounts that stand exactly as the scenario's do at its start, so that every figure it quotes is true.
 * Once A1 has moved on, it opens A1.2, then A1.3. One of those that exists already may be somebody's own.
 */
export async function castAccounts({ network, steps }: Scenario, client: LiveClient): Promise<Cast> {
  const named = new Set(steps.flatMap(accountsIn));
  const parts = network.accounts.filter(({ id }) => named.has(id));
  for (let take = 1; ; take += 1) {
    const players = parts.map((part) => ({ ...part, id: take === 1 ? part.id : `${part.id}.${take}` }));
    const found = await Promise.all(players.map(({ id }) => client.account(id).catch(blankIfUnknown)));
    if (!players.every((player, index) => !found[index] || (take === 1 && standsAs(found[index], player)))) continue;
    for (const player of players.filter((_, index) => !found[index])) {
      await client.openAccount({ ...player, balance: formatCents(player.balance) });
    }
    return new Map(parts.map(({ id }, index) => [id, players[index]?.id ?? id]));
  }
}

function standsAs({ bank, balance, overdraft, closed }: AccountView, wanted: AccountOpening): boolean {
  return bank === wanted.bank && centsOf(balance) === wanted.balance && overdraft === wanted.overdraft && !closed;
}

function accountsIn(step: ScenarioStep): AccountId[] {
  if (step.type === 'transfer') return [step.request.from, step.request.to];
  return step.type === 'withdraw' ? [step.request.account] : [];
}

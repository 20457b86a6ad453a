import { centsOf } from '../../../../shared/client/amounts.ts';
import type { Client } from '../../../../shared/client/client.ts';
import { blankIfUnknown } from '../../../../shared/client/errors.ts';
import { formatCents } from '../../../../shared/model/money.ts';
import type { AccountId, AccountOpening } from '../../../../shared/model/network.ts';
import type { Scenario, Step } from '../../../../shared/scenario/scenario.ts';

/** For each account of a scenario, the live account that plays it. */
export type Cast = ReadonlyMap<AccountId, AccountId>;

/**
 * Finds accounts that stand exactly as the scenario's do at its start, so that every figure it quotes is true.
 * Once A1 has moved on, it opens A1.2, then A1.3.
 */
export async function castAccounts({ network, steps }: Scenario, client: Client): Promise<Cast> {
  const named = new Set(steps.flatMap(accountsIn));
  const parts = network.accounts.filter(({ id }) => named.has(id));
  for (let take = 1; ; take += 1) {
    const players = parts.map((part) => ({ ...part, id: take === 1 ? part.id : `${part.id}.${take}` }));
    const standings = await Promise.all(players.map((player) => standingOf(player, client)));
    if (standings.includes('different')) continue;
    for (const player of players.filter((_, index) => standings[index] === 'missing')) {
      await client.openAccount({ ...player, balance: formatCents(player.balance) });
    }
    return new Map(parts.map(({ id }, index) => [id, players[index]?.id ?? id]));
  }
}

async function standingOf(wanted: AccountOpening, client: Client): Promise<'missing' | 'same' | 'different'> {
  const found = await client.account(wanted.id).catch(blankIfUnknown);
  if (!found) return 'missing';
  const { bank, balance, overdraft, closed } = found;
  const same = bank === wanted.bank && centsOf(balance) === wanted.balance && overdraft === wanted.overdraft && !closed;
  return same ? 'same' : 'different';
}

function accountsIn(step: Step): AccountId[] {
  if (step.type === 'transfer') return [step.request.from, step.request.to];
  return step.type === 'withdraw' ? [step.request.account] : [];
}

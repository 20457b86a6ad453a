import { formatCents } from '../model/money.ts';
import type { ScenarioWorld } from '../scenario/world.ts';
import { centsOf } from './amounts.ts';
import type { Client } from './client.ts';
import { blankIfUnknown } from './errors.ts';

/** The part of the API client that is needed to run a scenario (a scripted list of requests, faults and checks). */
export type ScenarioClient = Pick<
  Client,
  'transfer' | 'withdraw' | 'openAccount' | 'closeAccount' | 'fault' | 'account' | 'state' | 'getTransfer'
> & { audit(): Promise<{ readonly violations: readonly { readonly message: string }[] }> };

/** Lets a scenario run against the HTTP API. `settle` is the caller's way to wait until all work has finished. */
export function clientWorld(client: ScenarioClient, settle: () => Promise<unknown>): ScenarioWorld {
  return {
    transfer: (request) => client.transfer({ ...request, amount: formatCents(request.amount) }),
    withdraw: (atm, request) => client.withdraw({ ...request, atm, amount: formatCents(request.amount) }),
    open: async (account) => void (await client.openAccount({ ...account, balance: formatCents(account.balance) })),
    close: async (account) => void (await client.closeAccount(account)),
    inject: async (fault) => void (await client.fault(fault)),
    settle: async () => void (await settle()),
    wait: (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000)),
    balance: (account) => client.account(account).then(({ balance }) => centsOf(balance), blankIfUnknown),
    queue: async (name) => (await client.state()).queues.find((queue) => queue.name === name),
    status: (id) => client.getTransfer(id).then(({ status }) => status, blankIfUnknown),
    restarts: async (id) => (await client.state()).nodes.find((node) => node.id === id)?.restarts,
    audit: async () => (await client.audit()).violations.map(({ message }) => message),
  };
}

import { internalAccounts } from './internal-accounts.ts';
import { type AccountOpening, findAtm, type NetworkDefinition, type NodeId, peersOf } from './network.ts';
import type { Account, Link, Listing, NodeRecord } from './records.ts';

export interface Genesis {
  readonly node: NodeRecord;
  readonly links: readonly Link[];
  readonly accounts: readonly Account[];
  readonly listings: readonly Listing[];
}

export function newAccount({ id, balance, overdraft }: Omit<AccountOpening, 'bank'>): Account {
  return { id, opening: balance, balance, overdraft, closed: false };
}

export function newListing({ id, bank, balance, overdraft }: AccountOpening, internal = false): Listing {
  return { id, bank, overdraft, closed: false, internal, opening: balance, paidOffline: 0n };
}

/** The first rows of a new node's database. `nonce` must be a fresh random string, as it identifies the database. */
export function genesis(definition: NetworkDefinition, id: NodeId, nonce: string): Genesis {
  const clearing = id === definition.clearing;
  const internal = internalAccounts(definition);
  // The clearing bank also has a queue to itself, of the transfers whose money it has collected but not paid out.
  const peers = clearing ? [...peersOf(definition, id), id] : peersOf(definition, id);
  const keepsDirectory = clearing || findAtm(definition, id) !== undefined;
  return {
    node: {
      identity: clearing ? nonce : null,
      nonce,
      incarnation: '',
      comparedIncarnation: '',
      entryCount: 0,
      transferCount: 0,
      silentBanks: [],
      haltedBanks: [],
    },
    links: peers.map((peer) => ({
      peer,
      head: 0,
      receipt: 0,
      nq: 0,
      token: '',
      skipped: 0,
      haltReason: null,
      lostBy: null,
      haltToken: null,
    })),
    accounts: [...definition.accounts, ...internal].filter((account) => account.bank === id).map(newAccount),
    listings: keepsDirectory
      ? [
          ...definition.accounts.map((account) => newListing(account)),
          ...internal.map((account) => newListing(account, true)),
        ]
      : [],
  };
}

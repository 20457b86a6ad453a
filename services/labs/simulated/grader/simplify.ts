import type { Cents } from '../../../../shared/model/money.ts';
import { type NetworkDefinition, nodesOf } from '../../../../shared/model/network.ts';
import type { Call } from '../../../../shared/sim/calls.ts';
import type { Move, Script } from '../../../../shared/sim/moves.ts';
import { callsOf, type Rewrite } from '../../../../shared/sim/shrink.ts';
import { labNetwork } from '../../lab-network.ts';

// The grader's names and amounts are unusual on purpose. Before a failure is shown, they are replaced by the handout's
// own wherever the run still fails that way.

const plainAmounts: readonly Cents[] = [10_00n, 60_00n, 150_00n];
const mostValuesTried = 6;

/** Leaves out the accounts, banks and ATMs that no call concerns. */
export function narrowedTo(calls: readonly Call[], network: NetworkDefinition): NetworkDefinition {
  const named = new Set(calls.flatMap(accountsIn));
  const accounts = network.accounts.filter(({ id }) => named.has(id));
  const banks = network.banks.filter((id) => id === network.clearing || accounts.some(({ bank }) => bank === id));
  const atms = network.atms.filter(({ id }) => calls.some((call) => call.type === 'withdraw' && call.atm === id));
  return { ...network, banks, accounts, atms };
}

/** Changes to try on a failing script, one after another. Each is kept if the script still fails. */
export function* simplifications(script: Script): Iterable<Rewrite> {
  const calls = callsOf(script);
  yield narrowed;
  yield withPlainNodes;
  yield withPlainAccounts;
  yield withPlainKeys;
  const { overdraftPenalty } = labNetwork;
  yield withNetwork(() => ({ overdraftPenalty }));
  yield withNetwork(({ atms }) => ({
    atms: atms.map(({ id }) => ({ ...(labNetwork.atms[0] as (typeof atms)[0]), id })),
  }));
  const amounts = new Set(calls.flatMap(({ request }) => ('amount' in request ? [request.amount] : [])));
  yield withAmounts(() => plainAmounts[0]);
  for (const amount of [...amounts].filter((amount) => !plainAmounts.includes(amount)).slice(0, mostValuesTried)) {
    for (const plain of plainAmounts) yield withAmounts((other) => (other === amount ? plain : undefined));
  }
  yield withNetwork(({ accounts }) => ({
    accounts: accounts.map((account) => ({
      ...account,
      balance: labNetwork.accounts.find(({ id }) => id === account.id)?.balance ?? 100_00n,
    })),
  }));
}

function accountsIn({ type, request }: Call): string[] {
  if (type === 'submit') return [request.from, request.to];
  return [type === 'withdraw' ? request.account : request.action === 'open' ? request.account.id : request.id];
}

function narrowed(script: Script): Script {
  const network = narrowedTo(callsOf(script), script.setup.network);
  const nodes = nodesOf(network);
  const isLeft = (move: Move): boolean => !('node' in move) || nodes.includes(move.node);
  const secondWorkers = script.setup.secondWorkers?.filter((node) => nodes.includes(node));
  return { setup: { ...script.setup, network, secondWorkers }, moves: script.moves.filter(isLeft) };
}

function withNetwork(change: (network: NetworkDefinition) => Partial<NetworkDefinition>): Rewrite {
  return ({ setup, moves }) => ({
    setup: { ...setup, network: { ...setup.network, ...change(setup.network) } },
    moves,
  });
}

function withRequests(script: Script, change: (call: Call) => object): Script {
  const moves = script.moves.map((move) => {
    if (move.type !== 'request') return move;
    return { ...move, call: { ...move.call, request: { ...move.call.request, ...change(move.call) } } as Call };
  });
  return { ...script, moves };
}

function withAmounts(plainFor: (amount: Cents) => Cents | undefined): Rewrite {
  return (script) =>
    withRequests(script, ({ request }) =>
      'amount' in request ? { amount: plainFor(request.amount) ?? request.amount } : {},
    );
}

/** Gives each of the `old` names a new one, in order. Any other name stays. */
function renaming(old: Iterable<string>, nameOf: (index: number, old: string) => string): (name: string) => string {
  const names = new Map([...new Set(old)].map((name, index) => [name, nameOf(index, name)]));
  return (name) => names.get(name) ?? name;
}

/** Serial queues and background tasks end in the name of a node or the key of a withdrawal, as in `send B`. */
function withLastWord(move: Move, firstWords: RegExp, rename: (name: string) => string): Move {
  const renamed = (text: string): string => text.replace(firstWords, (_, first, name) => `${first} ${rename(name)}`);
  if ('serialQueue' in move) return { ...move, serialQueue: renamed(move.serialQueue) };
  return 'backgroundTask' in move ? { ...move, backgroundTask: renamed(move.backgroundTask) } : move;
}

function withPlainKeys(script: Script): Script {
  const keysOf = (type: Call['type']): string[] =>
    callsOf(script).flatMap((call) => (call.type === type && 'amount' in call.request ? [call.request.id] : []));
  const rename = {
    submit: renaming(keysOf('submit'), (index) => `t${index + 1}`),
    withdraw: renaming(keysOf('withdraw'), (index) => `w${index + 1}`),
  };
  const { setup, moves } = withRequests(script, (call) =>
    call.type === 'register' ? {} : { id: rename[call.type](call.request.id) },
  );
  return { setup, moves: moves.map((move) => withLastWord(move, /^(time-out) (.*)/, rename.withdraw)) };
}

function withPlainNodes({ setup, moves }: Script): Script {
  const { banks, clearing, atms, accounts } = setup.network;
  const others = banks.filter((bank) => bank !== clearing);
  // The handout's names stay, even if one of its banks has been left out.
  const isPlain = clearing === 'C' && others.every((bank) => labNetwork.banks.includes(bank));
  const names = [
    'C',
    ...(isPlain ? others : ['A', 'B', 'D'].slice(0, others.length)),
    ...atms.map((_, at) => `ATM${at + 1}`),
  ];
  const rename = renaming([clearing, ...others, ...atms.map(({ id }) => id)], (index) => names[index] as string);
  const network = {
    ...setup.network,
    banks: banks.map(rename),
    clearing: rename(clearing),
    atms: atms.map((atm) => ({ ...atm, id: rename(atm.id) })),
    accounts: accounts.map((account) => ({ ...account, bank: rename(account.bank) })),
  };
  const renamed = moves.map((move) => ({
    ...withLastWord(move, /^(send|receive|relay|probe) (.*)/, rename),
    ...('node' in move && { node: rename(move.node) }),
    ...('from' in move && { from: rename(move.from) }),
    ...('call' in move && 'atm' in move.call && { call: { ...move.call, atm: rename(move.call.atm) } }),
  }));
  return { setup: { ...setup, network, secondWorkers: setup.secondWorkers?.map(rename) }, moves: renamed as Move[] };
}

/** An account gets the name of one like it in the handouts, if that is free. */
function withPlainAccounts(script: Script): Script {
  const { accounts } = script.setup.network;
  const free = new Set([...labNetwork.accounts.map(({ id }) => id)]);
  const spare = ['erin', 'frank', 'grace', 'heidi'];
  const rename = renaming(
    accounts.map(({ id }) => id),
    (index) => {
      const { bank, overdraft } = accounts[index] as (typeof accounts)[0];
      const like = labNetwork.accounts.find(
        (other) => other.bank === bank && other.overdraft === overdraft && free.delete(other.id),
      );
      return like?.id ?? spare.shift() ?? `customer${index + 1}`;
    },
  );
  const renamed = withRequests(script, ({ type, request }) => {
    if (type === 'submit') return { from: rename(request.from), to: rename(request.to) };
    if (type === 'withdraw') return { account: rename(request.account) };
    return request.action === 'close' ? { id: rename(request.id) } : {};
  });
  const { holding } = labNetwork;
  return withNetwork(() => ({
    holding,
    accounts: accounts.map((account) => ({ ...account, id: rename(account.id) })),
  }))(renamed);
}

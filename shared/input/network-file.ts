import type { z } from 'zod';
import { newAccountId, nodeId } from '../api/fields.ts';
import { noSuch } from '../api/suggest.ts';
import { defaultAtmTimeoutMs, defaultNetwork, type NetworkDefinition } from '../model/network.ts';
import { balance, durationMs, flag, list, listOrNone, mapping } from './file-fields.ts';
import { fileLimits } from './file-limits.ts';
import { readText } from './read-text.ts';
import { type Path, SourceFile } from './source-file.ts';

/** No bank or ATM may have these ids, because logs, data folders and databases use them for other things. */
const reservedNodeIds = ['broker', 'console', 'supervisor'];

export const accountSchema = mapping({
  id: newAccountId,
  bank: nodeId,
  balance,
  overdraft: flag.default(false),
});

const atm = mapping({
  id: nodeId,
  offlineLimit: balance.default(0n),
  timeout: durationMs(10, fileLimits.maxAtmTimeoutSeconds).default(defaultAtmTimeoutMs),
}).transform(({ id, offlineLimit, timeout }) => ({ id, offlineLimit, timeoutMs: timeout }));

export const networkSchema: z.ZodType<NetworkDefinition> = mapping({
  banks: list(nodeId, 1, fileLimits.maxNodes),
  clearing: nodeId,
  accounts: listOrNone(accountSchema),
  atms: listOrNone(atm),
  holding: mapping({
    requested: newAccountId.default(defaultNetwork.holding.requested),
    confirmed: newAccountId.default(defaultNetwork.holding.confirmed),
  }).default(defaultNetwork.holding),
  overdraftPenalty: balance.default(defaultNetwork.overdraftPenalty),
});

/** Any mistake is a `UsageError` that names the file, the line and the cause. */
export async function readNetworkFile(path: string): Promise<NetworkDefinition> {
  return parseNetwork(await readText(path), path);
}

export function parseNetwork(text: string, fileName = 'network'): NetworkDefinition {
  const file = new SourceFile(text, fileName);
  const network = file.read(networkSchema);
  checkNetwork(network, file, []);
  return network;
}

/** Checks what a schema cannot, such as that ids are unique. `at` is the path to the network within the file. */
export function checkNetwork(network: NetworkDefinition, file: SourceFile, at: Path): void {
  checkNodes(network, file, at);
  checkAccounts(network, file, at);
}

function checkNodes({ banks, atms, clearing }: NetworkDefinition, file: SourceFile, at: Path): void {
  const nodes = [
    ...banks.map((id, index) => ({ id, path: [...at, 'banks', index] })),
    ...atms.map(({ id }, index) => ({ id, path: [...at, 'atms', index, 'id'] })),
  ];
  const seen = new Map<string, { id: string; path: Path }>();
  for (const { id, path } of nodes) {
    const folded = id.toLowerCase();
    if (seen.size === fileLimits.maxNodes) file.refuse(path, `A network has at most ${seen.size} banks and ATMs.`);
    if (reservedNodeIds.includes(folded)) file.refuse(path, `The id ${id} is reserved. Choose another.`);
    const earlier = seen.get(folded);
    if (earlier) {
      const clash =
        earlier.id === id
          ? 'is already used'
          : `would share a database with ${earlier.id}, which differs only by case,`;
      file.refuse(path, `The node id ${id} ${clash} on line ${file.lineOf(earlier.path)}.`);
    }
    seen.set(folded, { id, path });
  }
  if (!banks.includes(clearing)) file.refuse([...at, 'clearing'], noSuch('bank', clearing, banks));
}

function checkAccounts({ accounts, banks, holding }: NetworkDefinition, file: SourceFile, at: Path): void {
  if (holding.requested === holding.confirmed) {
    file.refuse([...at, 'holding'], `The two holding accounts cannot both be ${holding.requested}.`);
  }
  const pathOf = (index: number, key: string): Path => [...at, 'accounts', index, key];
  const indexes = new Map<string, number>();
  accounts.forEach(({ id, bank }, index) => {
    if (id === holding.requested || id === holding.confirmed) {
      const remedy = 'Choose another id, or rename those with holding: { requested: ID, confirmed: ID }.';
      file.refuse(pathOf(index, 'id'), `${id} is reserved for a holding account. ${remedy}`);
    }
    const earlier = indexes.get(id);
    if (earlier !== undefined) {
      file.refuse(
        pathOf(index, 'id'),
        `The account id ${id} is already used on line ${file.lineOf(pathOf(earlier, 'id'))}.`,
      );
    }
    if (!banks.includes(bank)) file.refuse(pathOf(index, 'bank'), noSuch('bank', bank, banks));
    indexes.set(id, index);
  });
}

import { readFile, writeFile } from 'node:fs/promises';
import { deserialize, serialize } from 'node:v8';
import type { NetworkDefinition } from '../model/network.ts';

// The supervisor passes the network's definition to its nodes in a file. V8's format keeps bigints, and reads fast.

export async function writeDefinition(path: string, definition: NetworkDefinition): Promise<void> {
  await writeFile(path, serialize(definition));
}

export async function readDefinition(path: string): Promise<NetworkDefinition> {
  return deserialize(await readFile(path));
}

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { loadHandlers } from '../../services/bank/handlers-module.ts';
import { temporaryFolder } from '../hosting/processes.ts';
import { banksOnly, networkForTest } from '../integration/support/networks.ts';

const folder = temporaryFolder();
afterAll(folder.remove);

let files = 0;
function moduleOf(source: string, extension = 'mjs') {
  const path = join(folder.path, `handlers-${++files}.${extension}`);
  writeFileSync(path, source);
  return path;
}

test.each([
  ['export default { *recieve() {} }', /recieve is not a handler\. Did you mean receive\?/],
  ['export default () => ({ *Receive() {} })', /Receive is not a handler/],
  ['export function* receive() {}', /receive is a named export/],
  ['export function* receive() {}; export default { *probe() {} }', /receive is a named export/],
  ['export const handlers = { *receive() {} }', /holds no handlers/],
  ['export default function* receive() {}', /holds no handlers/],
  ['export default async () => ({ *receive() {} })', /holds no handlers/],
  ['export default new (class { probe = function* () {}; *receive() {} })()', /plain object/],
  ['export default { receive: undefined }', /receive must be a generator function/],
  ['export default { async *receive() {} }', /not an async one/],
  ['throw "oops"', /: oops$/],
])('%s is refused', async (source, cause) => {
  await expect(loadHandlers(moduleOf(source))).rejects.toThrow(cause);
});

test.each([
  ['export function* receive() {}; export const other = 1; export default { receive }', 'mjs'],
  ['exports.receive = function* () {}', 'cjs'],
])('%s is taken', async (source, extension) => {
  expect(Object.keys((await loadHandlers(moduleOf(source, extension)))())).toEqual(['receive']);
});

test('the kit refuses a misspelt handler, in place of running its own', async () => {
  const handlersModule = moduleOf('export default { *recieve() {} }');
  await expect(networkForTest({ ...banksOnly, handlersModule })).rejects.toThrow('recieve is not a handler');
});

test('a time-out quotes what a handler threw', async () => {
  const handlersModule = moduleOf('export default { *receive() { throw new Error("no such column"); } }');
  const network = await networkForTest({ ...banksOnly, handlersModule });
  await network.transfer({ from: 'A1', to: 'A2', amount: 10 });
  await network.until('a failure', async () => (await network.logs()).some(({ name, err }) => name === 'A' && err));
  await expect(network.settled({ timeoutMs: 100 })).rejects.toThrow('A handler of A threw: "no such column".');
});

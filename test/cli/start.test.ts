import { execFile } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const main = fileURLToPath(new URL('../../dist/services/cli/main.js', import.meta.url));
const node = (...words: string[]) => promisify(execFile)(process.execPath, words);
const asModule = (source: string) => `data:text/javascript,${encodeURIComponent(source)}`;

test('starting the CLI loads only light packages', async () => {
  const hooks = `import { writeSync } from 'node:fs';
    export const resolve = (specifier, context, next) => (writeSync(2, specifier + '\\n'), next(specifier, context));`;
  const listImports = `import { register } from 'node:module'; register(${JSON.stringify(asModule(hooks))});`;
  const { stderr } = await node('--import', asModule(listImports), main, '--help');
  const packages = new Set(stderr.split('\n').filter((specifier) => /^[@\w][\w/.-]*$/.test(specifier)));
  expect([...packages].sort()).toEqual(['commander', 'fastest-levenshtein', 'picocolors']);
});

test.each([
  'transfer',
  'withdraw',
  'status',
  'audit',
  'fault',
  'repair',
  'balance',
  'trace',
  'statement',
  'accounts',
  'open',
  'close',
])('%s has help, --json and --url', async (command) => {
  expect((await node(main, command, '--help')).stdout).toMatch(/^Usage: queuebank .*--url.*--json/s);
});

test('the build makes the command executable, which npx needs', () => {
  expect(() => accessSync(main, constants.X_OK)).not.toThrow();
});

import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll } from 'vitest';
import { crashTest } from '../../services/test-kit/index.ts';
import { hasServerBinaries } from '../../shared/host/servers/binaries.ts';
import { temporaryFolder } from '../hosting/processes.ts';

// For tests that hold their worker's code as text.

export const canJudge = hasServerBinaries() && process.platform === 'linux';
export const folder = temporaryFolder();
afterAll(() => folder.remove());

const imports = `
  import * as parts from ${JSON.stringify(resolve('test/crash-test/workers/parts.js'))};
  import { createRequire } from 'node:module';
  const require = createRequire(${JSON.stringify(resolve('package.json'))});
  const { pool, sleep } = parts;`;
export const payment = { path: '/', body: { id: 'p1', cents: 1000 } };
export const schema = resolve('test/crash-test/workers/schema.sql');
export const withNewMark = [schema, { sql: "INSERT INTO marks (key, status) VALUES ('m1', 'new')" }];

let files = 0;

/** Gives the path of the test's file. Its commands find the code in `$CODE`. */
export function save(code, keys) {
  const name = join(folder.path, String(++files));
  const test = { worker: 'node $CODE', setup: schema, timeout: 4, env: { CODE: `${files}.mjs` }, ...keys };
  writeFileSync(`${name}.mjs`, imports + code);
  writeFileSync(`${name}.yaml`, JSON.stringify(test));
  return `${name}.yaml`;
}

export const judge = (code, keys) => crashTest(save(code, keys), { parallel: 2 });

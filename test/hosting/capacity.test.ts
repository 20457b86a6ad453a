import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkCapacity } from '../../services/supervisor/capacity.ts';
import { startNetwork } from '../../services/testing/index.ts';
import { temporaryFolder } from './processes.ts';

test('a network too large to run embedded is refused before anything is written, with what it needs', async () => {
  const folder = temporaryFolder();
  onTestFinished(folder.remove);
  const banks = Array.from({ length: 34 }, (_, index) => `Bank${index}`);
  const dataDirectory = join(folder.path, 'data');
  await expect(startNetwork({ network: { banks, clearing: 'Bank0' }, dataDirectory })).rejects.toThrow(
    /34 banks and ATMs.* serve 33\. It needs PostgreSQL, Redis and about 2\.4 GB.*--servers/,
  );
  expect(existsSync(dataDirectory)).toBe(false);
});

test('so is one that would not fit in memory, on any backend', () => {
  expect(() => checkCapacity(200, 'servers', 8e9)).toThrow('need about 14.0 GB of memory, and there is 8.0 GB');
  expect(() => checkCapacity(200, 'servers', 16e9)).not.toThrow();
  expect(() => checkCapacity(5, 'embedded', 768e6)).not.toThrow();
});

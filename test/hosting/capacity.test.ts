import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkCapacity } from '../../services/supervisor/capacity.ts';
import { startNetwork } from '../../services/test-kit/index.ts';
import { temporaryFolder } from './processes.ts';

test('a network too large to run embedded is refused before anything is written, with what it needs', async () => {
  const folder = temporaryFolder();
  onTestFinished(folder.remove);
  const banks = Array.from({ length: 34 }, (_, index) => `Bank${index}`);
  const dataDirectory = join(folder.path, 'data');
  await expect(startNetwork({ network: { banks, clearing: 'Bank0' }, dataDirectory })).rejects.toThrow(
    /34 banks and ATMs.* serve 33\. It needs PostgreSQL, Redis and about 2\.7 GB.*--servers/,
  );
  expect(existsSync(dataDirectory)).toBe(false);
});

test('so is one that needs more memory or cores than there are, on any backend', () => {
  const check = (nodes, kind, gigabytes, cores) => () =>
    checkCapacity(nodes, kind, { memoryBytes: gigabytes * 1e9, cores });
  expect(check(200, 'servers', 8, 8)).toThrow(/need about 16\.0 GB of memory.*has 8\.0 GB/);
  expect(check(101, 'urls', 24, 2)).toThrow('a core for every 50. This machine has 24.0 GB and 2.');
  expect(check(100, 'servers', 8, 2)).not.toThrow();
  expect(check(5, 'embedded', 0.768, 1)).not.toThrow();
});

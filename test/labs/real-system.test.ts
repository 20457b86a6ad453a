import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hasServerBinaries } from '../../shared/host/servers/binaries.ts';
import { cli, queuebank, scratchFolder, start } from './command-line.ts';
import { edited, solution } from './solutions.ts';

const patience = { timeout: 120_000 };

/** The commands of the handout of lab 3. */
async function killBankA(folder: string) {
  const backend = hasServerBinaries() ? ['--servers'] : [];
  const up = start(process.execPath, [cli, 'up', '--lab', '.', '--port', '0', ...backend], folder);
  await expect.poll(() => up.output.stderr, patience).toContain('Lab "Apply once');
  const url = /http:\/\/127\.0\.0\.1:\d+/.exec(up.output.stdout)?.[0] as string;
  const run = async (...args: string[]) =>
    JSON.parse((await queuebank(folder, ...args, '--url', url, '--json')).stdout);
  const get = async (path: string) => (await fetch(`${url}/v1/${path}`)).json();

  await run('fault', 'crash-at', 'A', 'apply:after-commit');
  expect(await run('transfer', 'A1', 'A2', '10', '--wait', '120')).toMatchObject({ status: 'settled' });
  await expect
    .poll(() => get('state'), patience)
    .toMatchObject({ nodes: expect.arrayContaining([expect.objectContaining({ id: 'A', up: true, restarts: 1 })]) });
  const [payer, payee, audit] = await Promise.all([get('accounts/A1'), get('accounts/A2'), run('audit')]);
  return { up, books: { A1: payer.balance, A2: payee.balance, clean: audit.ok } };
}

test('when a real worker is killed, the starter loses $10 and the fix holds', { timeout: 360_000 }, async () => {
  const folder = scratchFolder();
  await queuebank(folder, 'lab', 'new', 'apply-once', '.');
  const broken = await killBankA(folder);
  expect(broken.books).toEqual({ A1: '80.00', A2: '110.00', clean: false });
  await broken.up.stop();

  const fix = edited(solution('apply-once'), 'const change', "console.log('got', message.seq);\nconst change");
  writeFileSync(join(folder, 'solution.ts'), fix);
  const mended = await killBankA(folder);
  expect(mended.books).toEqual({ A1: '90.00', A2: '110.00', clean: true });
  await expect.poll(() => mended.up.output.stderr, patience).toContain('A: got 1');
});

test('a file that does not parse is refused before anything starts', async () => {
  const folder = scratchFolder();
  await queuebank(folder, 'lab', 'new', 'apply-once', '.');
  writeFileSync(join(folder, 'solution.ts'), '\nexport function* (');
  const { status, stderr } = await queuebank(folder, 'up', '--lab', '.', '--port', '0');
  expect({ status, stderr }).toEqual({
    status: 2,
    stderr: expect.stringMatching(/^error: solution\.ts:2: Syntax error.*\n$/),
  });
});

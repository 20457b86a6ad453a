import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { psqlCommand } from '../../services/cli/up/banner.ts';
import { makeHome } from '../../services/supervisor/data-directory.ts';
import { freePort } from '../../shared/host/processes/free-port.ts';
import { lockDirectory } from '../../shared/host/storage/lock.ts';
import { keepPassword } from '../../shared/host/storage/password.ts';
import { cli, Program, temporaryFolder } from './processes.ts';

function newFolder() {
  const folder = temporaryFolder();
  onTestFinished(folder.remove);
  return folder.path;
}

test('of many that want a directory at once, one at a time has it', async () => {
  const directory = newFolder();
  const log: string[] = [];
  await Promise.all(
    Array.from({ length: 6 }, async () => {
      const unlock = await lockDirectory(directory, 120_000);
      log.push('in');
      await expect(lockDirectory(directory, 0)).rejects.toThrow(`in use by process ${process.pid}`);
      log.push('out');
      await unlock();
    }),
  );
  expect(log.join()).toBe(Array(6).fill('in,out').join());
  expect(readdirSync(directory)).toEqual([]);
});

test("a dead owner's claim is void even if its process id has been reused", async () => {
  const directory = newFolder();
  writeFileSync(join(directory, `queuebank-${process.pid}-${await freePort()}.lock`), '');
  await (await lockDirectory(directory))();
  expect(readdirSync(directory)).toEqual([]);
});

test('those that make up a password at the same moment agree on it', async () => {
  const path = join(newFolder(), 'password');
  const passwords = await Promise.all(Array.from({ length: 8 }, () => keepPassword(path)));
  expect([...new Set(passwords)]).toEqual([expect.stringMatching(/^[0-9a-f]{48}$/)]);
});

test("a folder of the user's is never taken over", async () => {
  const directory = newFolder();
  mkdirSync(join(directory, 'servers'));
  writeFileSync(join(directory, 'servers', 'mine.txt'), '');
  await expect(makeHome(directory, 'servers')).rejects.toThrow("not queuebank's");
});

test('reset asks first, and erases only what is ours', async () => {
  const directory = newFolder();
  writeFileSync(join(await makeHome(directory, 'embedded'), 'network.bin'), '');
  mkdirSync(join(directory, 'servers'));
  const reset = (answer: string) => {
    const program = new Program(process.execPath, [cli, 'reset', '--data', directory]);
    program.child.stdin?.end(answer);
    return program.status;
  };
  expect([await reset(''), await reset('n\n')]).toEqual([2, 1]);
  expect(readdirSync(directory)).toEqual(['embedded', 'servers']);
  expect(await reset('y\n')).toBe(0);
  expect(readdirSync(directory)).toEqual(['servers']);
});

test('a psql command shows no password, and nothing that a shell would act on', () => {
  expect(psqlCommand('postgres://me:secret@db:5432/queuebank_a?password=secret&sslmode=require', undefined)).toBe(
    'psql "postgres://me@db:5432/queuebank_a?sslmode=require"',
  );
  expect(psqlCommand('postgres://$me:secret@db/a', '/my $(dir)!/pgpass')).toBe(
    'psql "postgres://%24me@db/a?passfile=/my%20%24(dir)%21/pgpass"',
  );
});

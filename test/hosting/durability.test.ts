import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { Client } from '../../shared/client/client.ts';
import { cli, descendantsOf, isInstalled, Program, temporaryFolder } from './processes.ts';

// This also pins the undocumented part of PGlite that flushing-files.ts rests on.

test.skipIf(!isInstalled('strace', '-V'))(
  'an embedded network flushes its folders, and each commit before it answers',
  async () => {
    const folder = temporaryFolder();
    const [calls, data] = [join(folder.path, 'calls'), join(realpathSync(folder.path), 'new', 'data')];
    const tracing = ['--follow-forks', '--seccomp-bpf', '--decode-fds=path', '--trace=fsync', `--output=${calls}`];
    const program = new Program('strace', [...tracing, process.execPath, cli, 'up', '--port=0', `--data=${data}`]);
    onTestFinished(async () => {
      process.kill(descendantsOf(program.child.pid)[0], 'SIGINT');
      await program.status;
      folder.remove();
    });
    const client = new Client({ url: await program.consoleUrl(), retryForMs: 90_000 });
    const flushes = (path: string) => readFileSync(calls, 'utf8').split(`<${path}`).length - 1;

    const databases = join(data, 'embedded/databases');
    const copy = join(databases, 'queuebank_c.unfinished');
    for (const path of [
      join(data, '..'),
      data,
      join(data, 'embedded'),
      databases,
      copy,
      join(copy, 'global/pg_control'),
    ]) {
      expect(flushes(`${path}>`), path).toBeGreaterThan(0);
    }

    const log = join(databases, 'queuebank_c/pg_wal/0');
    for (let count = 0; count < 20; count++) {
      const before = flushes(log);
      await client.transfer({ from: 'alice', to: 'bob', amount: 1 });
      expect(flushes(log)).toBeGreaterThan(before);
    }

    // A checkpoint lets old log go, so by then the tables and their folders must be on the disk.
    const url = new URL(await program.printed(/psql "(\S+queuebank_c)\?/));
    url.password = readFileSync(join(data, 'embedded/pgpass'), 'utf8').trim().split(':')[4];
    const database = new pg.Client(url.href);
    await database.connect();
    await database.query('CHECKPOINT').finally(() => database.end());
    for (const path of ['base/5/', 'pg_xact>'])
      expect(flushes(join(databases, 'queuebank_c', path))).toBeGreaterThan(0);
  },
);

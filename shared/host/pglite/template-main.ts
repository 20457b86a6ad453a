import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { runMigrations } from 'bullmq';
import type { Query } from '../../postgres/database.ts';
import { migrate } from '../../postgres/migrate.ts';
import { renameDurably } from '../storage/durability.ts';
import { Engine } from './engine.ts';
import { copyFolder, type Template } from './template.ts';

// Creates the template databases that all others are copied from, in a process of its own so that its memory is freed.

const [unfinished = '', finished = ''] = process.argv.slice(2);

async function make(template: Template, setUp: (engine: Engine) => unknown): Promise<void> {
  if (template !== 'empty') copyFolder(join(unfinished, 'empty'), join(unfinished, template));
  const engine = await Engine.open(join(unfinished, template));
  await setUp(engine);
  await engine.close();
}

mkdirSync(unfinished);
await make('empty', (engine) => {
  // Drop PostgreSQL's own template databases. Nothing here uses them, and they hold two thirds of the files.
  engine.run(`UPDATE pg_database SET datistemplate = false`);
  for (const name of ['template0', 'template1']) engine.run(`DROP DATABASE ${name}`);
});
await make('node', async (engine) => {
  const query: Query = async <Row>(...[sql, values]: Parameters<Query>) =>
    (await engine.query<Row>(typeof sql === 'string' ? sql : sql.text, values)).rows;
  engine.run('BEGIN');
  await migrate(query);
  engine.run('COMMIT');
});
await make('broker', (engine) => runMigrations(engine));
// The rename fails if another process has made the templates first. That is fine, since they are the same.
await renameDurably(unfinished, finished).catch(() => {});
process.exit(0);

import { renameDurably } from '../storage/durability.ts';
import { Engine } from './engine.ts';

// Sets up an empty database for the others to be copied from. Its own process, so the memory goes back.

const [unfinished = '', template = ''] = process.argv.slice(2);

const engine = await Engine.open(unfinished);
// Two thirds of the files belong to templates that nothing here uses.
engine.run(`UPDATE pg_database SET datistemplate = false`);
for (const name of ['template0', 'template1']) engine.run(`DROP DATABASE ${name}`);
await engine.close();
// Another process may have been quicker, and its template is as good.
await renameDurably(unfinished, template).catch(() => {});
process.exit(0);

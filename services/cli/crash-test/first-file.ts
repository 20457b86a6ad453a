import { existsSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import { parseIfJson } from '../../crash-test/adapters/adapter.ts';
import { print } from '../output/print.ts';
import { shellWord } from '../output/text.ts';

// `crash-test --init` writes a starter test file. These tables map a file in the project to the command it suggests.

const startCommands = {
  'manage.py': 'python3 manage.py runserver --noreload $PORT',
  'src/manage.py': 'python3 src/manage.py runserver --noreload $PORT',
  'app/main.py': 'uvicorn app.main:app --port $PORT',
  'bin/rails': 'bin/rails server',
  'config.ru': 'bundle exec rackup --port $PORT',
  'go.mod': 'go run .',
  'worker.py': 'python3 worker.py',
  'worker.js': 'node worker.js',
};

const setupSteps = {
  'prisma/migrations': '{ run: npx prisma migrate deploy }',
  'prisma/schema.prisma': '{ run: npx prisma db push }',
  'drizzle.config.ts': '{ run: npx drizzle-kit push --force }',
  'knexfile.js': '{ run: npx knex migrate:latest }',
  '.sequelizerc': '{ run: npx sequelize-cli db:migrate }',
  'manage.py': '{ run: python3 manage.py migrate }',
  'src/manage.py': '{ run: python3 src/manage.py migrate }',
  'alembic.ini': '{ run: alembic upgrade head }',
  'bin/rails': '{ run: bin/rails db:schema:load }',
  'schema.sql': 'schema.sql',
  'db/schema.sql': 'db/schema.sql',
};

export async function writeFirstFile(path: string): Promise<void> {
  const has = (name: string): boolean => existsSync(join(dirname(path), name));
  const guess = (byFile: Record<string, string>): string | undefined =>
    Object.entries(byFile).find(([name]) => has(name))?.[1];
  const manifest = has('package.json')
    ? parseIfJson(readFileSync(join(dirname(path), 'package.json'), 'utf8'))
    : undefined;
  const { scripts = {}, dependencies = {}, main } = Object(manifest);
  const script = (names: readonly string[]): string | undefined =>
    names.filter((name) => name in scripts).map((name) => `npm run ${name}`)[0];
  const worker =
    script(['worker', 'start:worker', 'start:prod', 'start']) ?? guess(startCommands) ?? (main && 'node .');
  const migration = script(['db:migrate', 'migrate', 'migration:run']);
  const setup = guess(setupSteps) ?? (migration && `{ run: ${migration} }`);
  const [jobs, requests] = 'bullmq' in dependencies ? ['', '# '] : ['# ', ''];

  const text = `# A crash test. Every key is explained in node_modules/queuebank/docs/crash-test.md.

# The command that starts your worker. It gets DATABASE_URL, REDIS_URL and PORT.
# For several programs, write a mapping, as in { api: npm start, mailer: npm run mailer }.
worker: ${worker ?? 'CHANGE-ME'}

# What makes the tables: a file of SQL, or { run: COMMAND }. Leave it out if the worker makes its own.
${setup ? `setup: ${setup}` : '# setup: schema.sql'}

# The work. Give one or two real items, as BullMQ jobs, as HTTP requests, or as a command that queues some.
# Give none if the worker finds its own work in its tables.
${jobs}jobs:
${jobs}  - { queue: CHANGE-ME, name: job, data: { id: 1 }, options: { attempts: 5 } }
${requests}requests:
${requests}  - { path: /CHANGE-ME, headers: { Idempotency-Key: key-1 }, body: { id: 1 } }
# send: celery -A app call tasks.pay --args '[1]'

# Rows that the work needs, added after the worker has started.
# seed: { sql: "INSERT INTO accounts VALUES (1, 100)" }

# Services that the worker calls, by the variable that holds the URL or by the host that is built in.
# outside: [MAIL_URL, api.stripe.com]

# port: 3000                  # If the worker does not read PORT.
# env: { API_KEY: for-tests } # More variables.
`;
  await writeFile(path, text, { flag: 'wx' }).catch(({ code }: NodeJS.ErrnoException) => {
    throw new UsageError(
      code === 'EEXIST' ? `${path} is there already, and was left as it is.` : `Cannot write ${path} (${code}).`,
    );
  });
  print(`Wrote ${path}. Replace each CHANGE-ME, and then run: queuebank crash-test ${shellWord(path)}`);
}

// Drivers and queues that others wrote. Those from Debian: python3-psycopg, python3-psycopg2, python3-asyncpg,
// python3-celery, python3-redis, ruby-sidekiq, ruby-pg, default-jdk-headless and libpostgresql-jdbc-java.

const payment = { id: 'p1', cents: 1000 };
const jobs = [{ queue: 'payments', data: payment, options: { attempts: 5 } }];
const requests = [{ path: '/p1/1000', body: payment }];
const python = '/usr/bin/python3 -B';
const classes = 'node_modules/.classes';

const pairs = {
  'postgres.js': { worker: 'node postgres-js.js', jobs },
  sequelize: { worker: 'node sequelize.js', jobs },
  psycopg: { worker: `${python} service.py psycopg`, requests },
  psycopg2: { worker: `${python} service.py psycopg2`, requests },
  asyncpg: { worker: `${python} service.py asyncpg`, requests },
  jdbc: {
    worker: `java -XX:TieredStopAtLevel=1 -cp ${classes}:/usr/share/java/postgresql.jar Wallet`,
    setup: ['schema.sql', { run: `javac -d ${classes} Wallet.java` }],
    requests,
  },
  'pg-boss': { worker: 'node pg-boss.js', send: 'node pg-boss.js send' },
  'graphile-worker': {
    worker: 'node graphile-worker.js',
    send: `psql -c "SELECT graphile_worker.add_job('pay', json_build_object('id', 'p1', 'cents', 1000))"`,
    afterKill: 'psql -c "SELECT graphile_worker.force_unlock_workers(array_agg(locked_by)) FROM graphile_worker.jobs"',
  },
};
const celery = { worker: `${python} -m celery -A tasks worker -c 1 --without-mingle`, send: `${python} tasks.py` };
const safeCelery = { ...celery, env: { SAFE: 'yes' } };

export const trials = [
  ...Object.entries(pairs).flatMap(([name, test]) => [
    { name, test },
    { name: `${name}-with-bug`, fault: 'kill', test: { ...test, env: { BUG: 'yes' } } },
  ]),
  { name: 'celery-by-default', fault: 'kill', test: celery },
  { name: 'celery', test: safeCelery },
  { name: 'celery-inside', fault: 'kill', test: safeCelery, options: { insideQueue: true } },
  { name: 'sidekiq-by-default', fault: 'kill', test: { worker: 'sidekiq -r ./pay.rb -c 1', send: 'ruby pay.rb' } },
].map((trial) => ({
  ...trial,
  verdict: trial.fault ? 'failed' : 'passed',
  test: { cwd: import.meta.dirname, setup: 'schema.sql', ...trial.test },
}));

import type { Engine } from './engine.ts';
import type { Session } from './session.ts';

const checkEveryMs = 2_000;
const requestsBetweenRounds = 500;

/** Runs VACUUM and CHECKPOINT now and then. PGlite never does, so its log and dead rows would grow for ever. */
export function startMaintenance(session: Session): void {
  let servedAtLastRound = 0;
  setInterval(() => {
    if (session.requestsServed - servedAtLastRound < requestsBetweenRounds) return;
    servedAtLastRound = session.requestsServed;
    session.whenFree(tidy);
  }, checkEveryMs).unref();
}

function tidy(engine: Engine): void {
  // Chooses the tables to vacuum by the same rule as autovacuum, so the cost stays in proportion to the changes.
  const tables = engine.run(`
    SELECT format('%I.%I', schemaname, relname) FROM pg_stat_user_tables
    WHERE n_dead_tup > 500 + n_live_tup / 5 OR n_mod_since_analyze > 1000 + n_live_tup / 2`);
  for (const [table] of tables) engine.run(`VACUUM (ANALYZE, TRUNCATE false) ${table}`);
  engine.run('CHECKPOINT');
}

// graphile-worker leaves a dead worker's job locked for four hours, so the test's afterKill unlocks it.
import { run } from 'graphile-worker';
import { pay } from './pay.js';

await run({ connectionString: process.env.DATABASE_URL, pollInterval: 500, taskList: { pay } });

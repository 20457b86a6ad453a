import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { startEmbedded } from '../../shared/host/pglite/start.ts';
import { temporaryFolder } from '../hosting/processes.ts';

// The rest of what the bridge relies on PGlite for is in test/hosting/bridge.test.ts.

test('PGlite is the PostgreSQL that stored data was made with, and takes our settings', async () => {
  const folder = temporaryFolder();
  onTestFinished(() => folder.remove());
  const server = await startEmbedded(folder.path, [{ name: 'one' }]);
  onTestFinished(() => server.close());
  const client = new pg.Client(`${server.url}/one`);
  await client.connect();
  onTestFinished(() => client.end());
  const { rows } = await client.query(`
    SELECT current_setting('server_version_num')::int / 10000 AS major, current_setting('shared_buffers') AS buffers,
      current_setting('wal_segment_size') AS segment, current_setting('synchronous_commit') AS commit`);
  // Another major version cannot open users' data directories.
  expect(rows).toEqual([{ major: 19, buffers: '8MB', segment: '1MB', commit: 'on' }]);
});

import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { loopback } from '../processes/free-port.ts';
import { mendClusterFolder } from '../storage/cluster-folder.ts';
import { lockDirectory, lockWaitLimitMs } from '../storage/lock.ts';
import { createBridge } from './bridge.ts';
import { Engine } from './engine.ts';
import { startMaintenance } from './maintenance.ts';
import { Session } from './session.ts';
import { type EmbeddedSettings, unopenedLine } from './start.ts';

// The process that serves every embedded (PGlite) database. It is separate so that it outlives a node that is killed.

const engines: Engine[] = [];
const sessions = new Map<string, Session>();

async function open(cluster: string, durable?: boolean): Promise<Engine> {
  await mendClusterFolder(cluster);
  // PostgreSQL's lock file may be left over from a power cut. It is safe to remove, because we hold our own lock on the
  // directory.
  await rm(join(cluster, 'postmaster.pid'), { force: true });
  return Engine.open(cluster, durable);
}

function shutDown(): void {
  // A checkpoint spares the next start its recovery. Nothing committed depends on it.
  for (const session of sessions.values()) session.whenFree((engine) => engine.run('CHECKPOINT'));
  process.exit(0);
}
process.once('SIGTERM', shutDown).once('disconnect', shutDown);
if (!process.connected) shutDown();

try {
  const { directory, databases, port, password } = (await json(process.stdin)) as EmbeddedSettings;
  // PGlite takes no lock, and two processes on one directory lose committed rows.
  await lockDirectory(directory, lockWaitLimitMs);
  for (const { name, durable } of databases) {
    const engine = await open(join(directory, name), durable).catch((error) => {
      throw new Error(unopenedLine(name, error?.message ?? error));
    });
    const session = new Session(engine);
    engines.push(engine);
    sessions.set(name, session);
    startMaintenance(session);
  }
  const parameters = engines[0]?.run(`
    SELECT name, setting FROM pg_settings WHERE name IN ('server_version', 'server_encoding', 'client_encoding',
      'DateStyle', 'TimeZone', 'integer_datetimes', 'standard_conforming_strings')`);
  await once(createBridge({ sessions, password, parameters: parameters ?? [] }).listen(port, loopback), 'listening');
  console.log('ready to accept connections');
} catch (error) {
  console.error(`FATAL: ${(error as Error).message}`);
  process.exit(1);
}

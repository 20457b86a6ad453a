import type { TestProject } from 'vitest/node';
import { type ServerUrls, startServers } from '../../../services/test-kit/index.ts';
import { hasServerBinaries } from '../../../shared/host/servers/binaries.ts';
import { UsageError } from '../../../shared/model/errors.ts';

type Kind = 'embedded' | 'servers' | 'containers';

declare module 'vitest' {
  interface ProvidedContext {
    /** Undefined outside the integration projects. */
    backend: { kind: Kind; shared?: ServerUrls; unavailable?: string } | undefined;
  }
}

/** Starts one PostgreSQL and one Redis for all the files of a project, or says why it cannot run. */
export default async function setUp(project: TestProject): Promise<(() => Promise<void>) | undefined> {
  const kind = project.name as Kind;
  const skip = (unavailable: string): undefined => {
    if (process.env.QUEUEBANK_TEST_REQUIRE?.split(',').includes(kind)) throw new Error(unavailable);
    console.warn(`Skipping the integration suite on ${kind}: ${unavailable}`);
    project.provide('backend', { kind, unavailable });
  };

  if (process.env.QUEUEBANK_TEST_SKIP?.split(',').includes(kind)) return skip('QUEUEBANK_TEST_SKIP names it.');
  if (kind === 'servers' && !hasServerBinaries()) return skip('PostgreSQL and Redis are not both installed.');
  if (kind === 'embedded') return void project.provide('backend', { kind });
  try {
    const servers = await startServers(kind);
    project.provide('backend', { kind, shared: servers.urls });
    return () => servers.dispose();
  } catch (error) {
    if (kind === 'containers' && error instanceof UsageError) return skip(error.message);
    throw error;
  }
}

import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';
import { hasServerBinaries } from './services/supervisor/servers/binaries.ts';

const integration = 'test/integration/**/*.test.ts';
/** These need what PGlite lacks, such as two sessions at once, or are too heavy for it. */
const realServersOnly = 'test/integration/**/*.servers.test.ts';
/** These show the same on every backend, so they run embedded only on a machine that has no servers. */
const anyBackend = 'test/integration/{atms,audit,chaos,stored-network}.test.ts';

/** Tests wait on conditions, so these limits matter only when something is stuck. */
const timeouts = { testTimeout: 180_000, hookTimeout: 180_000 };

/** The integration suite runs once for each backend. The project's name tells its set-up which. */
function integrationOn(name: 'embedded' | 'servers' | 'containers'): TestProjectInlineConfiguration {
  return {
    test: {
      ...timeouts,
      name,
      include: [integration],
      exclude: name === 'embedded' ? [realServersOnly, ...(hasServerBinaries() ? [anyBackend] : [])] : [],
      globalSetup: 'test/integration/support/global-setup.ts',
      runner: 'test/integration/support/skipping-runner.ts',
    },
  };
}

export default defineConfig({
  test: {
    // Each file may run a network of five processes or more.
    maxWorkers: 2,
    projects: [
      { test: { ...timeouts, name: 'unit', include: ['test/**/*.test.ts'], exclude: [integration] } },
      integrationOn('embedded'),
      integrationOn('servers'),
      integrationOn('containers'),
    ],
  },
});

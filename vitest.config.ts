import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

const integration = 'test/integration/**/*.test.ts';
/** These need what PGlite lacks, such as two sessions at once, or are too heavy for it. */
const realServersOnly = 'test/integration/**/*.servers.test.ts';

/** Tests wait on conditions, so these limits matter only when something is stuck. */
const timeouts = { testTimeout: 180_000, hookTimeout: 180_000 };

/** The integration suite runs once for each backend. The project's name tells its set-up which. */
function integrationOn(name: 'embedded' | 'servers' | 'containers'): TestProjectInlineConfiguration {
  return {
    test: {
      ...timeouts,
      name,
      include: [integration],
      exclude: name === 'embedded' ? [realServersOnly] : [],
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

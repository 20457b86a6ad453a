import { defaultExclude, defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';
import { hasServerBinaries } from './shared/host/servers/binaries.ts';
import { skipReporter } from './test/ci/skip-reporter.ts';

// `npm test` runs what is quick, and `npm run test:slow` the rest.

const slowUnits = [
  'test/crash-test/{applications,cases,command,library,proxies,sandbox,timers,verdicts}.test.ts',
  'test/docs/examples.test.ts',
  'test/hosting/{backups,durability,own-machine,up}.test.ts',
  'test/kit/commands.test.ts',
  'test/labs/{commands,grader,instructors,isolation,real-system,styles,subtle-mistakes,programs/*}.test.ts',
  'test/page/{browser,firefox,labs,live,path}.test.ts',
];
const slowIntegration =
  'test/integration/{chaos,restores,{crash-matrix,outages,scale,scenarios,starting}.servers}.test.ts';

const integration = 'test/integration/**/*.test.ts';
/** These need what PGlite lacks, such as two sessions at once, or are too heavy for it. */
const realServersOnly = 'test/integration/**/*.servers.test.ts';
/** These show the same on every backend, so they run embedded only on a machine that has no servers. */
const anyBackend = 'test/integration/{atms,audit,chaos,stored-network}.test.ts';

/** Tests wait on conditions, so these limits matter only when something is stuck. */
const timeouts = { testTimeout: 180_000, hookTimeout: 180_000 };

const firstBackend = hasServerBinaries() ? 'servers' : 'embedded';

/** The project's name tells its set-up which backend to use. Repeating the suite on another counts as slow. */
function integrationOn(name: 'embedded' | 'servers' | 'containers', isSlow: boolean): TestProjectInlineConfiguration {
  const isFirst = name === firstBackend;
  const unfit = name === 'embedded' ? [realServersOnly, ...(isFirst ? [] : [anyBackend])] : [];
  return {
    test: {
      ...timeouts,
      name,
      include: [isFirst && isSlow ? slowIntegration : integration],
      exclude: isSlow ? unfit : [...unfit, isFirst ? slowIntegration : integration],
      globalSetup: 'test/integration/support/global-setup.ts',
      runner: 'test/integration/support/skipping-runner.ts',
    },
  };
}

export default defineConfig(({ mode }) => {
  const isSlow = mode === 'slow';
  const units = isSlow
    ? { include: slowUnits }
    : { include: ['test/**/*.test.ts'], exclude: [...defaultExclude, integration, ...slowUnits] };
  const maySkip = process.env.QUEUEBANK_TEST_MAY_SKIP;
  return {
    test: {
      ...(maySkip ? { reporters: ['default', skipReporter(new RegExp(maySkip))] } : {}),
      // Each file may run a network of five processes or more.
      maxWorkers: 2,
      projects: [
        { test: { ...timeouts, name: 'unit', ...units } },
        integrationOn('embedded', isSlow),
        integrationOn('servers', isSlow),
        integrationOn('containers', isSlow),
      ],
    },
  };
});

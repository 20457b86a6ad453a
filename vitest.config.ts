import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Tests wait on conditions, so these limits matter only when something is stuck.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});

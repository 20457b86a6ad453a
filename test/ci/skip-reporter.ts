import type { Reporter, TestModule } from 'vitest/node';

/**
 * Lists every skipped test as "PROJECT FILE > NAME", and fails the run if one does not match `maySkip`. Without this, a
 * machine that lacks a server or a driver would pass by running nothing.
 */
export function skipReporter(maySkip: RegExp): Reporter {
  return {
    onTestRunEnd(modules: readonly TestModule[]): void {
      for (const { project, relativeModuleId, children } of modules) {
        for (const { fullName } of children.allTests('skipped')) {
          const name = `${project.name} ${relativeModuleId} > ${fullName}`;
          const isAllowed = maySkip.test(name);
          console.log(`${isAllowed ? 'Skipped' : 'Skipped, but must run here'}: ${name}`);
          if (!isAllowed) process.exitCode = 1;
        }
      }
    },
  };
}

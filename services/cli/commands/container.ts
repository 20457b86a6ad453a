import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { NetworkControl } from '../../../shared/control/network-control.ts';
import { print } from '../output/print.ts';
import { untilStopped } from '../up/until-stopped.ts';

const demoWaitLimitMs = 60_000;

/** The hidden commands that docker-compose.yml runs. Their settings come from environment variables. */
export function registerContainer(program: Command): void {
  const container = program
    .command('container', { hidden: true })
    .description("be a container's main process; see docker-compose.yml");

  container
    .command('node <id>')
    .description('keep one bank or ATM running, and carry out faults on it')
    .action(async (id: string) => {
      const { keepNodeInContainer } = await import('../../supervisor/containers/node-container.ts');
      await untilStopped((await keepNodeInContainer(id)).close);
    });

  container
    .command('console')
    .description('serve the console for nodes in other containers')
    .option('--demo', 'narrate one transfer, then keep a gentle stream going')
    .option(
      '--published-on-loopback',
      'ask no token of requests for localhost; only if the port is published there alone',
    )
    .action(runConsole);
}

async function runConsole({
  demo,
  publishedOnLoopback,
}: {
  demo?: boolean;
  publishedOnLoopback?: boolean;
}): Promise<void> {
  const { readContainerSettings } = await import('../../supervisor/containers/environment.ts');
  const { controlContainers } = await import('../../supervisor/containers/remote-control.ts');
  const { runDemo, startConsole } = await import('../../console/console.ts');
  const { shareLookups } = await import('../../../shared/runtime/shared-lookups.ts');
  const { createLogger } = await import('../../../shared/runtime/logger.ts');
  shareLookups();
  const settings = await readContainerSettings();
  const { host, port, token } = settings;
  const log = createLogger('console', settings.logLevel);
  const control = controlContainers(settings, log);
  const running = await startConsole({ control, host, port, token, publishedOnLoopback, log });
  const stopped = untilStopped(running.close);
  print(`Ready. The console is at ${running.url}\n`);
  if (demo) void everyNodeUp(control).then(() => runDemo(running, print));
  await stopped;
}

/**
 * Waits, for a limited time, until every node is up. Only the demo waits for this: the console starts at once, so that
 * it can report a container that is down.
 */
async function everyNodeUp(control: NetworkControl): Promise<void> {
  const deadlineMs = performance.now() + demoWaitLimitMs;
  while (performance.now() < deadlineMs && (await control.nodes()).some(({ up }) => !up)) await sleep(250);
}

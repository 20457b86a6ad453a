import assert from 'node:assert/strict';
import { Program } from '../hosting/processes.ts';
import { type Containers, composeFile, type Variables } from './containers.ts';

/** Real containers, in a project of their own, so that the volumes of a user's `docker compose up` are left alone. */
export function inDocker(variables: Variables): Containers {
  const common = ['compose', '--file', composeFile, '--project-name', `queuebank-check-${process.pid}`];
  const compose = (...args: string[]): Program =>
    new Program('docker', [...common, ...args], { env: { ...process.env, ...variables } });

  async function run(...args: string[]): Promise<string> {
    const program = compose(...args);
    assert.equal(await program.status, 0, program.output);
    return program.output;
  }

  return {
    up: async () => void (await run('up', '--detach')),
    order: async (verb, service) => void (await run(verb, service)),
    exec: (service, ...command) => compose('exec', '-T', service, ...command),
    logs: (service) => run('logs', '--no-log-prefix', service),
    exitStatus: async (service) => JSON.parse(await run('ps', '--all', '--format=json', service)).ExitCode,
    down: async () => void (await run('down', '--volumes', '--timeout=2')),
  };
}

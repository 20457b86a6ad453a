import type { StartedTestContainer } from 'testcontainers';
import { UsageError } from '../../model/errors.ts';
import { assemble } from '../processes/assemble.ts';
import { freePort } from '../processes/free-port.ts';
import { poll, TimeoutError } from '../processes/waiting.ts';
import { newPassword } from '../storage/password.ts';
import type { PostgresSettings } from './postgres.ts';
import type { TestServer, ThrowAwayServers } from './test-servers.ts';

const images = { postgres: 'postgres:17-alpine', redis: 'redis:7-alpine' };
const restartWithinMs = 60_000;

/** Imports Testcontainers on demand. It is an optional peer dependency, needed only by users who want containers. */
async function loadTestcontainers() {
  try {
    const [{ getContainerRuntimeClient }, { PostgreSqlContainer }, { RedisContainer }] = await Promise.all([
      import('testcontainers'),
      import('@testcontainers/postgresql'),
      import('@testcontainers/redis'),
    ]);
    return { docker: await getContainerRuntimeClient(), PostgreSqlContainer, RedisContainer };
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new UsageError(
      code === 'ERR_MODULE_NOT_FOUND'
        ? 'Containers need "npm install -D testcontainers@11 @testcontainers/postgresql@11 @testcontainers/redis@11".'
        : `Docker does not answer (${message}).`,
    );
  }
}

/** Docker may answer and yet be offline, over its limit of pulls, or set to run Windows containers. */
function cannotRun(image: string): (error: Error) => never {
  return (error) => {
    throw new UsageError(`Docker cannot run ${image} (${error.message.trim().split('\n')[0]}).`);
  };
}

export async function startContainers(settings: PostgresSettings = {}): Promise<ThrowAwayServers> {
  const flags = Object.entries({ max_connections: 400, ...settings }).flatMap(([name, value]) => [
    '-c',
    `${name}=${value}`,
  ]);
  const { docker, PostgreSqlContainer, RedisContainer } = await loadTestcontainers();

  function control(started: StartedTestContainer, url: string, isReady: string[]): TestServer {
    const container = docker.container.getById(started.getId());
    const crash = async (): Promise<void> => {
      if (!(await container.inspect()).State.Running) return;
      await container.kill();
      await container.wait();
    };
    const start = async (): Promise<void> => {
      if (!(await container.inspect()).State.Running) await container.start();
      const ready = await poll(async () => (await started.exec(isReady)).exitCode === 0, restartWithinMs);
      if (!ready) throw new TimeoutError(`the container ${started.getName()}`, restartWithinMs, []);
    };
    return { url, crash, start, restart: () => crash().then(start) };
  }

  // The host ports are fixed, or Docker would pick new ones at each restart and the nodes would lose their servers.
  return assemble(async (defer, close) => {
    const redis = await new RedisContainer(images.redis)
      .withPassword(newPassword())
      .withExposedPorts({ container: 6379, host: await freePort() })
      .start()
      .catch(cannotRun(images.redis));
    defer(() => redis.stop());
    const postgres = await new PostgreSqlContainer(images.postgres)
      .withPassword(newPassword())
      .withCommand(['postgres', ...flags])
      .withExposedPorts({ container: 5432, host: await freePort() })
      .start()
      .catch(cannotRun(images.postgres));
    defer(() => postgres.stop());
    return {
      backend: 'containers',
      postgres: control(postgres, postgres.getConnectionUri(), ['pg_isready', '--host=127.0.0.1']),
      redis: [control(redis, redis.getConnectionUrl(), ['redis-cli', 'ping'])],
      close,
    };
  });
}

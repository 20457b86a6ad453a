import { expect, test, vi } from 'vitest';
import { startNetwork } from '../../services/test-kit/index.ts';
import { UsageError } from '../../shared/model/errors.ts';

const reachDocker = vi.hoisted(() => vi.fn());
vi.mock('testcontainers', () => ({ getContainerRuntimeClient: reachDocker }));
vi.mock('@testcontainers/postgresql', () => ({ PostgreSqlContainer: undefined }));
vi.mock('@testcontainers/redis', () => ({
  RedisContainer: class {
    withPassword = () => this;
    withExposedPorts = () => this;
    start = () => Promise.reject(new Error('(HTTP code 500) server error - toomanyrequests\nmore'));
  },
}));

// The integration suite takes a refusal as the reason to skip its containers project.
test('where Docker does not answer, the containers backend is refused in one line', async () => {
  reachDocker.mockRejectedValue(new Error('Could not find a working container runtime strategy'));
  const starting = startNetwork({ backend: 'containers' });
  await expect(starting).rejects.toThrow(UsageError);
  await expect(starting).rejects.toThrow(/^Docker does not answer \(.*\)\.$/);
});

test('so it is where an image cannot be pulled', async () => {
  reachDocker.mockResolvedValue({});
  const starting = startNetwork({ backend: 'containers' });
  await expect(starting).rejects.toThrow(UsageError);
  await expect(starting).rejects.toThrow(/^Docker cannot run redis:\S+ \(.*toomanyrequests\)\.$/);
});

import { expect, test, vi } from 'vitest';
import { startNetwork } from '../../services/testing/index.ts';
import { Refusal } from '../../shared/model/refusal.ts';

vi.mock('testcontainers', () => ({
  getContainerRuntimeClient: () => Promise.reject(new Error('Could not find a working container runtime strategy')),
}));
vi.mock('@testcontainers/postgresql', () => ({ PostgreSqlContainer: undefined }));
vi.mock('@testcontainers/redis', () => ({ RedisContainer: undefined }));

// The integration suite takes a refusal as the reason to skip its containers project.
test('where Docker does not answer, the containers backend is refused in one line', async () => {
  const starting = startNetwork({ backend: 'containers' });
  await expect(starting).rejects.toThrow(Refusal);
  await expect(starting).rejects.toThrow(/^Docker does not answer \(.*\)\.$/);
});

import { expect, test, vi } from 'vitest';
import { migrate } from '../../shared/runtime/postgres/migrate.ts';

test('a server that is too old is named, before anything is written', async () => {
  const query = vi.fn().mockResolvedValue([{ major: 13 }]);
  await expect(migrate(query)).rejects.toThrow('This is PostgreSQL 13, and queuebank needs 14 or later.');
  expect(query).toHaveBeenCalledOnce();
});

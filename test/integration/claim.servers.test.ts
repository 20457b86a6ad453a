import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { claimName } from '../../shared/postgres/claim.ts';

const patiently = { timeout: 60_000 };

async function claimed() {
  const url = inject('backend')?.shared?.postgres ?? '';
  const name = randomUUID();
  const lost = vi.fn();
  onTestFinished(await claimName(url, name, lost));
  const session = new pg.Client(url);
  await session.connect();
  onTestFinished(() => session.end());
  const locks = `FROM pg_locks WHERE locktype = 'advisory' AND objid::bigint = hashtext($1) & 2147483647`;
  const onHolders = async (sql: string) => (await session.query(`SELECT ${sql} ${locks}`, [name])).rows;
  const [{ pid }] = await onHolders('pid');
  const hangUp = () => session.query('SELECT pg_terminate_backend($1)', [pid]);
  return { url, name, lost, pid, onHolders, hangUp };
}

test('a claim whose connection ends is taken again, and keeps the next network out', async () => {
  const { url, name, lost, pid, onHolders, hangUp } = await claimed();
  await hangUp();
  await expect.poll(async () => (await onHolders('pid')).some((row) => row.pid !== pid), patiently).toBe(true);
  expect(await claimName(url, name, () => {})).toBeUndefined();
  expect(lost).not.toHaveBeenCalled();
});

test('a claim that another took meanwhile is reported as lost', async () => {
  const { lost, onHolders, hangUp } = await claimed();
  await onHolders('pg_advisory_lock_shared(classid::int, objid::int)');
  const now = performance.now.bind(performance);
  const fastClock = vi.spyOn(performance, 'now').mockImplementation(() => 100 * now());
  onTestFinished(() => fastClock.mockRestore());
  await hangUp();
  await expect.poll(() => lost.mock.calls.length, patiently).toBe(1);
});

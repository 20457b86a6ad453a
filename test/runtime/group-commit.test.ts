import { expect, test, vi } from 'vitest';
import { Unavailable } from '../../shared/model/errors.ts';
import { limits } from '../../shared/model/limits.ts';
import { GroupCommit } from '../../shared/runtime/group-commit.ts';

/** Each group stays open until the test ends it. */
function heldGroups() {
  const groups = [];
  const commits = new GroupCommit(
    (requests, reply) => new Promise((end, fail) => groups.push({ requests, reply, end, fail })),
  );
  const group = (index) => vi.waitUntil(() => groups[index], { interval: 1, timeout: 30_000 });
  return { commits, group };
}

test('requests that arrive during a commit share the next, and each caller gets its own outcomes', async () => {
  const { commits, group } = heldGroups();
  const first = commits.call(['a']);
  const open = await group(0);
  const later = Promise.all([commits.call(['b', 'c']), commits.call(['d'])]);
  open.reply(['A']);
  open.end();
  const next = await group(1);
  expect(next.requests).toEqual(['b', 'c', 'd']);
  next.reply(['B']);
  next.reply(['C', 'D']);
  expect([await first, await later]).toEqual([['A'], [['B', 'C'], ['D']]]);
});

test('a failed group fails its callers and no others', async () => {
  const { commits, group } = heldGroups();
  const failing = commits.call(['a']);
  const open = await group(0);
  const later = commits.call(['b']);
  open.fail(new Error('lost'));
  await expect(failing).rejects.toThrow('lost');
  (await group(1)).reply(['B']);
  expect(await later).toEqual(['B']);
});

test.each([
  ['requests', limits.maxWaitingRequests / limits.maxGroupRequests, limits.maxGroupRequests],
  ['calls', limits.maxWaitingCalls, 1],
])('past the limit on waiting %s a caller is turned away, until there is room', async (_limit, calls, size) => {
  const { commits, group } = heldGroups();
  for (let call = 0; call < calls; call++) void commits.call(new Array(size).fill('x'));
  await expect(commits.call(['one more'])).rejects.toBeInstanceOf(Unavailable);
  expect((await group(0)).requests.length).toBeLessThanOrEqual(limits.maxGroupRequests);
  expect(() => commits.checkRoom()).not.toThrow();
});

test('a request that fails its group fails alone, unless the cause is an outage', async () => {
  const failingWith = (error) =>
    new GroupCommit(async (requests, reply) => (requests.includes('bad') ? Promise.reject(error) : reply(requests)));
  const outcomesOf = async (commits) =>
    (await Promise.allSettled(['a', 'b', 'bad', 'c', 'd'].map((request) => commits.call([request])))).map(
      ({ value }) => value,
    );
  expect(await outcomesOf(failingWith(new Error('no')))).toEqual([['a'], ['b'], undefined, ['c'], ['d']]);
  expect(await outcomesOf(failingWith(new Unavailable('down')))).toEqual(Array(5).fill(undefined));
});

test('a large group starts before the one before it is answered, and a small one after', async () => {
  const orderWith = async (size) => {
    const order = [];
    let later = null;
    const commits = new GroupCommit(async (requests, reply) => {
      order.push(`start ${requests[0]}`);
      later ??= commits.call(new Array(size).fill('b'));
      reply(requests);
    });
    await commits.call(['a']).then(() => order.push('answer a'));
    await later;
    return order;
  };
  expect(await orderWith(5_000)).toEqual(['start a', 'start b', 'answer a']);
  expect(await orderWith(1)).toEqual(['start a', 'answer a', 'start b']);
});

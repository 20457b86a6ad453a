import dns from 'node:dns';
import { expect, onTestFinished, test, vi } from 'vitest';
import { shareLookups } from '../../shared/runtime/shared-lookups.ts';
import { Silence } from '../../shared/runtime/silence.ts';

test('however often a slow name is asked for, it is looked up once, and all get the answer', () => {
  const real = dns.lookup;
  onTestFinished(() => {
    dns.lookup = real;
  });
  const asked = [];
  dns.lookup = (name, _options, answer) => asked.push({ name, answer });
  shareLookups();

  const heard = [];
  const ask = (name) => dns.lookup(name, {}, (error, address) => heard.push(error?.message ?? address));
  for (const name of ['stopped', 'stopped', 'healthy', 'stopped']) ask(name);
  expect(asked.map(({ name }) => name)).toEqual(['stopped', 'healthy']);
  asked[1].answer(null, '127.0.0.1');
  asked[0].answer(new Error('EAI_AGAIN'));
  expect(heard).toEqual(['127.0.0.1', 'EAI_AGAIN', 'EAI_AGAIN', 'EAI_AGAIN']);
  ask('stopped');
  expect(asked).toHaveLength(3);
});

test('a silent source is probed once at a time, and is trusted again when it answers', async () => {
  let answer = () => {};
  const probe = vi.fn(() => new Promise((resolve) => (answer = resolve)));
  const silence = new Silence(probe);
  expect(await silence.lasts()).toBe(false);
  silence.notice();
  expect([await silence.lasts(), await silence.lasts()]).toEqual([true, true]);
  answer();
  await expect.poll(() => silence.lasts()).toBe(false);
  expect(probe).toHaveBeenCalledTimes(1);
});

import { expect, test } from 'vitest';
import { partsOf } from '../../shared/live/chapters/chapter.ts';
import { playChapter } from '../../shared/live/chapters/chapter-run.ts';
import { safeguards } from '../../shared/safeguards/safeguards.ts';
import { chapters } from './chapters.ts';

// The browser tests set each quoted figure against the screen. These make sure that no figure escapes them.
test.each(chapters)('in $id, every figure of a caption is a quotation of the picture', ({ steps }) => {
  const unquoted = steps.flatMap(({ say }) => partsOf(say).filter(({ subject }) => !subject));
  const withoutNames = unquoted.map(({ text }) => text.replace(/\b(A|Q|ATM)\d\b/g, ''));
  expect(withoutNames.filter((text) => /[\d$#|\]}]/.test(text))).toEqual([]);
});

const damage = {
  outbox: [{ account: 'A2', balance: '110.00' }],
  nq: [{ account: 'A1', balance: '90.00' }],
  resending: [{ account: 'A2', balance: '110.00' }],
  key: [
    { account: 'A1', balance: '90.00' },
    { account: 'A2', balance: '110.00' },
  ],
};

test.each(safeguards)('the chapter on %s loses money, looks back, and then loses none with the safeguard', (name) => {
  const chapter = chapters.find(({ safeguard }) => safeguard === name) ?? expect.fail('No chapter');
  const frames = playChapter(chapter);
  expect(frames.map(({ judgement }) => judgement.verdict).join(' ')).toMatch(
    /^unknown unknown fails unknown( passes)+$/,
  );
  expect(frames[2].judgement.due).toEqual(damage[name]);
  expect(frames[3]).toBe(frames[1]);
  const balances = frames.at(-1)?.picture.nodes.flatMap(({ accounts }) => accounts.filter(({ purpose }) => !purpose));
  expect(balances?.map(({ balance }) => balance)).toEqual(['90.00', '110.00']);
  expect(chapter.steps.at(-1)?.experiment).toBeDefined();
});

test.each(chapters.filter(({ safeguard }) => !safeguard))('the audit passes at every step of $id', (chapter) => {
  expect(playChapter(chapter).flatMap(({ judgement }) => judgement.findings)).toEqual([]);
});

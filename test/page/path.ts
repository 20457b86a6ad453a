import { expect } from 'vitest';
import { partsOf } from '../../shared/live/chapters/chapter.ts';
import { patience } from './browsers.ts';
import { chapters } from './chapters.ts';

/** As much of a page as both browser drivers have. */
interface DrivenPage {
  evaluate(script: string): Promise<unknown>;
  click(selector: string): Promise<void>;
}

/** Runs in the browser. It lists each way in which the step on show is untrue to its picture, or cannot be read. */
const problemsOfStep = String.raw`(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const wordsOf = (element) =>
    element.innerText.toLowerCase().replaceAll('.00', '').replace('crashes', 'crashed').split(/[\s,]+/).join(' ');
  const verdict = document.querySelector('.equation')?.getBoundingClientRect();
  if (!verdict) return ['there is no verdict'];
  const isOnScreen = (element) => {
    const { top, bottom, left, right, width } = element.getBoundingClientRect();
    const floor = element.matches('.equation') ? innerHeight : verdict.top;
    return width > 0 && top >= 0 && left >= 0 && right <= innerWidth && bottom <= floor + 1;
  };
  const misquoted = all('[data-quotes]').filter((quote) => {
    const subject = document.querySelector('.picture [data-subject="' + quote.dataset.quotes + '"]');
    // An account's row also has its latest change, and what it should hold.
    const figure = subject?.matches('.account') ? subject.querySelector('b') : subject;
    return !figure || !isOnScreen(figure) || !(' ' + wordsOf(figure) + ' ').includes(' ' + wordsOf(quote) + ' ');
  });
  const isTiny = (element) => element.checkVisibility() && parseFloat(getComputedStyle(element).fontSize) < 11.9;
  return [
    ...misquoted.map((quote) => quote.dataset.quotes + ' does not show ' + quote.innerText),
    ...all('.caption, .picture, .equation').filter((it) => !isOnScreen(it)).map((it) => it.className + ' does not fit'),
    ...all('.picture :is(dfn, b, small, .chip, .tag)').filter(isTiny).map((it) => it.textContent + ' is too small'),
    ...all('dfn:not([aria-description])').map((it) => it.textContent + ' has no meaning'),
  ];
})()`;

/** Goes from the first screen through every chapter by pressing Next, and checks each caption against the screen. */
export async function walkThePath(page: DrivenPage): Promise<void> {
  const often = { ...patience, interval: 20 };
  await page.click('.opening a');
  for (const { id, steps } of chapters) {
    for (const { title, say } of steps) {
      const caption = partsOf(say).map(({ text }) => text);
      await expect
        .poll(() => page.evaluate(`document.querySelector('.sentence')?.textContent`), often)
        .toBe(caption.join(''));
      await expect.poll(() => page.evaluate(problemsOfStep), { ...often, message: `${id}: ${title}` }).toEqual([]);
      await page.evaluate(`document.querySelector('.caption > .buttons .primary').click()`);
    }
  }
  await expect.poll(() => page.evaluate(`document.querySelector('.opening') !== null`), often).toBe(true);
}

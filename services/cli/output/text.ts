import { WriteStream } from 'node:tty';
import { stripVTControlCharacters } from 'node:util';
import picocolors from 'picocolors';

export { formatCount, formatDuration, plural } from '../../../shared/report/figures.ts';

// Node's own test knows TERM=dumb and FORCE_COLOR=0, but would let FORCE_COLOR overrule NO_COLOR.
const wantsColour =
  !process.env.NO_COLOR && (process.stdout.isTTY || 'FORCE_COLOR' in process.env) && WriteStream.prototype.hasColors();

export const colour = picocolors.createColors(wantsColour);

/** Spells out control and direction characters, so that text from users or servers cannot steer the terminal. */
export function terminalSafe(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function visibleLength(text: string): number {
  return [...stripVTControlCharacters(text)].length;
}

/** One argument of a command that the user may paste. Double quotes are preferred, since every shell reads them. */
export function shellWord(word: string): string {
  if (/^[\w./:=-]+$/.test(word)) return word;
  const expandsInDoubleQuotes = /["$`!]|\\\\|\\$/.test(word);
  return expandsInDoubleQuotes ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`;
}

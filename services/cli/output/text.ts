import { WriteStream } from 'node:tty';
import { stripVTControlCharacters } from 'node:util';
import picocolors from 'picocolors';

export { formatCount, formatDuration, plural } from '../../../shared/report/figures.ts';

// `hasColors` handles TERM=dumb and FORCE_COLOR=0. NO_COLOR is tested here, as Node lets FORCE_COLOR overrule it.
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

/** Quotes one argument of a command that the user may paste. Double quotes are preferred: every shell reads them. */
export function shellWord(word: string): string {
  if (/^[\w./:=-]+$/.test(word)) return word;
  const expandsInDoubleQuotes = /["$`!]|\\\\|\\$/.test(word);
  return expandsInDoubleQuotes ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`;
}

import { distance } from 'fastest-levenshtein';

const longestTypo = 100;

/** Returns " Did you mean X?" for the known name nearest to a mistyped one, or an empty string if none is near. */
export function didYouMean(typed: string, known: Iterable<string>): string {
  if (typed.length > longestTypo) return '';
  const wanted = typed.toLowerCase();
  let nearest: string | undefined;
  let fewestEdits = Math.max(1, Math.floor(typed.length / 3)) + 1;
  for (const name of known) {
    const edits = editsBetween(wanted, name.toLowerCase());
    // A name that needs as many edits as it has letters shares nothing with what was typed, so it is not suggested.
    if (edits < fewestEdits && edits < Math.max(typed.length, name.length)) [nearest, fewestEdits] = [name, edits];
  }
  return nearest === undefined ? '' : ` Did you mean ${nearest}?`;
}

/** The edit distance, except that two swapped letters count as one edit, not two. */
function editsBetween(one: string, other: string): number {
  const edits = distance(one, other);
  return edits === 2 && [...one].sort().join() === [...other].sort().join() ? 1 : edits;
}

/** Quotes the user's text for an error message: shortened, on one line, and with control characters escaped. */
export function quote(typed: string): string {
  const shown = JSON.stringify(typed.length > 70 ? `${typed.slice(0, 70)}...` : typed);
  return shown.replace(/(?! )[\p{Cc}\p{Cf}\p{Z}]/gu, (unseen) => `\\u{${unseen.codePointAt(0)?.toString(16)}}`);
}

/** An error sentence about an unknown name. It suggests the nearest known name, or lists them all if they are few. */
export function noSuch(noun: string, typed: string, known: readonly string[]): string {
  const choices = known.length > 0 && known.length <= 12 ? ` Choose from ${known.join(', ')}.` : '';
  return `There is no ${noun} ${quote(typed)}.${didYouMean(typed, known) || choices}`;
}

import { distance } from 'fastest-levenshtein';

const longestTypo = 100;

/** ` Did you mean X?` for the known name nearest to a mistyped one, or `` if none is near. */
export function didYouMean(typed: string, known: Iterable<string>): string {
  if (typed.length > longestTypo) return '';
  const wanted = typed.toLowerCase();
  let nearest: string | undefined;
  let fewestEdits = Math.max(1, Math.floor(typed.length / 3)) + 1;
  for (const name of known) {
    const edits = editsBetween(wanted, name.toLowerCase());
    // With as many edits as letters, nothing of what was typed is left.
    if (edits < fewestEdits && edits < Math.max(typed.length, name.length)) [nearest, fewestEdits] = [name, edits];
  }
  return nearest === undefined ? '' : ` Did you mean ${nearest}?`;
}

/** Two swapped letters are one slip, though they take two edits. */
function editsBetween(one: string, other: string): number {
  const edits = distance(one, other);
  return edits === 2 && [...one].sort().join() === [...other].sort().join() ? 1 : edits;
}

/** The user's own text inside a message: short, on one line, and unable to drive a terminal. */
export function quote(typed: string): string {
  const shown = JSON.stringify(typed.length > 70 ? `${typed.slice(0, 70)}...` : typed);
  return shown.replace(/(?! )[\p{Cc}\p{Cf}\p{Z}]/gu, (unseen) => `\\u{${unseen.codePointAt(0)?.toString(16)}}`);
}

/** A whole sentence about a name that nobody knows. It suggests the nearest, or else lists a few. */
export function noSuch(noun: string, typed: string, known: readonly string[]): string {
  const choices = known.length > 0 && known.length <= 12 ? ` Choose from ${known.join(', ')}.` : '';
  return `There is no ${noun} ${quote(typed)}.${didYouMean(typed, known) || choices}`;
}

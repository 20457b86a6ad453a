/** One argument of a command that the user may paste. Double quotes are preferred, since every shell reads them. */
export function shellWord(word: string): string {
  if (/^[\w./:=-]+$/.test(word)) return word;
  const expandsInDoubleQuotes = /["$`!]|\\\\|\\$/.test(word);
  return expandsInDoubleQuotes ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`;
}

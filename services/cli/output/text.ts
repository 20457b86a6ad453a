import { WriteStream } from 'node:tty';
import { stripVTControlCharacters } from 'node:util';
import picocolors from 'picocolors';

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

/** `1234567` as `1,234,567`. */
export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `1 kill`, `2 kills`. */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

export function formatDuration(durationMs: number): string {
  if (durationMs < 1_000) return `${Math.round(durationMs)} ms`;
  if (durationMs < 120_000) return `${(durationMs / 1_000).toFixed(1)} s`;
  if (durationMs < 7_200_000) return `${Math.round(durationMs / 60_000)} min`;
  return `${Math.round(durationMs / 3_600_000)} h`;
}

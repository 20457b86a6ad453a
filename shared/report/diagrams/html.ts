import type { Trace } from '../trace.ts';
import { type Sequence, sequenceOf } from './sequence.ts';
import { escapeMarkup, sequenceSvg } from './svg.ts';
import { conclusion } from './text.ts';

export function traceHtml(trace: Trace, replayCommand?: string): string {
  return sequenceHtml(sequenceOf(trace), conclusion(trace), replayCommand);
}

/** Renders the diagram as an HTML page that needs no other file and runs no script. */
export function sequenceHtml(sequence: Sequence, sentences: readonly string[], replayCommand?: string): string {
  const title = escapeMarkup(sequence.title);
  const steps = sequence.rows.map(({ step: { text, violates } }) => {
    return `<li>${violates ? `<strong>${escapeMarkup(text)}</strong>` : escapeMarkup(text)}</li>`;
  });
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 84rem; margin: 2rem auto; padding: 0 1rem; color: #1c2430 }
@media (prefers-color-scheme: dark) { body { background: #141a22; color: #e6ebf2 } }
h1 { font-size: 1.4rem }
figure { margin: 0; overflow-x: auto }
svg { max-width: 100%; min-width: 48rem }
</style>
<main>
<h1>${title}</h1>
${sentences.map((sentence) => `<p>${escapeMarkup(sentence)}</p>`).join('\n')}
${replayCommand ? `<p>Replay it with <code>${escapeMarkup(replayCommand)}</code></p>` : ''}
<figure>${sequenceSvg(sequence)}</figure>
<h2>Steps</h2>
<ol>
${steps.join('\n')}
</ol>
</main>
</html>
`;
}

import { FolderOpen, Server, ShieldOff } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { isSimulated, isStaticSite } from './address.ts';
import { connection } from './connection/live-state.ts';
import { opensCaption } from './controls/caption.tsx';
import { attempt, Complaint } from './controls/complaint.tsx';
import icon from './icon.svg';
import { LiveView } from './live-view.tsx';
import { replay } from './replay/replay.ts';
import { ReplayView } from './replay/replay-view.tsx';

const connectionTags = {
  connecting: ['quiet', 'Connecting'],
  live: ['good', 'Live'],
  lost: ['bad solid urgent', 'Connection lost. Trying again…'],
  full: ['warn solid urgent', 'Too many pages are open. Waiting for a place…'],
  locked: ['quiet', 'Locked'],
} as const;

const motto = 'Money moves exactly once, whatever you break.';
const simulatedMotto =
  'The production handlers, on a simulated network in this tab. No server, database or broker is behind it.';

/** Only the simulated network has `safeguards` to remove. */
export function Page({ safeguards }: { readonly safeguards: ComponentChildren }): JSX.Element {
  const [tone, words] = isSimulated
    ? ['warn', 'Simulated']
    : replay.value
      ? ['plain', 'Replay']
      : connectionTags[connection.value];
  return (
    <>
      <header class="masthead">
        <img src={icon} alt="" />
        <h1>queuebank</h1>
        <p class="motto">{isSimulated ? simulatedMotto : motto}</p>
        <p class={`tag ${tone}`} role="status" aria-label="Connection">
          {words}
        </p>
        <nav class="buttons">
          {!isSimulated && (
            <a class="button" href="?simulated">
              <ShieldOff /> Remove a safeguard
            </a>
          )}
          {isSimulated && !isStaticSite && (
            <a class="button" href="./">
              <Server /> The real network
            </a>
          )}
        </nav>
        <label class="button">
          <FolderOpen /> Open a trace
          <input
            class="unseen"
            type="file"
            accept=".json,application/json"
            onChange={({ currentTarget: input }) => {
              const [file] = input.files ?? [];
              opensCaption('input[type="file"]');
              if (file) attempt(import('./replay/open-trace.ts').then(({ openTrace }) => openTrace(file)));
              // So that choosing the same file again is a change too.
              input.value = '';
            }}
          />
        </label>
      </header>
      <main>
        <Complaint />
        {replay.value ? <ReplayView replay={replay.value}>{safeguards}</ReplayView> : <LiveView>{safeguards}</LiveView>}
      </main>
    </>
  );
}

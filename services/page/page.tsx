import { FlaskConical, FolderOpen, Network, Server, ShieldOff } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { address, isSimulated, isStaticSite } from './address.ts';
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

const mottos = {
  real: 'Money moves exactly once, whatever you break.',
  simulated: 'The production handlers on a simulated network, in this tab. No server, database or broker is behind it.',
  labs: 'Your code is graded on a simulated network, in this browser, and is sent nowhere.',
};

/** Only the simulated network has `safeguards` to remove. */
export function Page({ safeguards }: { readonly safeguards: ComponentChildren }): JSX.Element {
  const lab = address.value.get('lab');
  return (
    <>
      <Masthead inLabs={lab !== null} />
      <main>
        <Complaint />
        {replay.value && <ReplayView replay={replay.value}>{safeguards}</ReplayView>}
        {/* A lab only hides behind a replay, so that its editor and its results are as they were left. */}
        <div hidden={Boolean(replay.value)}>{lab !== null && <Labs chosen={lab} />}</div>
        {!replay.value && lab === null && <LiveView>{safeguards}</LiveView>}
      </main>
    </>
  );
}

function Masthead({ inLabs }: { readonly inLabs: boolean }): JSX.Element {
  const simulated = isSimulated || inLabs;
  const [tone, words] = simulated
    ? ['warn', 'Simulated']
    : replay.value
      ? ['plain', 'Replay']
      : connectionTags[connection.value];
  const link = (href: string, face: JSX.Element, name: string): JSX.Element => (
    <a key={name} class="button" href={href}>
      {face} {name}
    </a>
  );
  const onFile = (input: HTMLInputElement): void => {
    const [file] = input.files ?? [];
    opensCaption('input[type="file"]');
    if (file) attempt(import('./replay/open-trace.ts').then(({ openTrace }) => openTrace(file)));
    // So that choosing the same file again is a change too.
    input.value = '';
  };
  return (
    <header class="masthead">
      <img src={icon} alt="" />
      <h1>queuebank</h1>
      <p class="motto">{mottos[inLabs ? 'labs' : simulated ? 'simulated' : 'real']}</p>
      <p class={`tag ${tone}`} role="status" aria-label="Connection">
        {words}
      </p>
      <nav class="buttons" aria-label="Elsewhere">
        {!isSimulated && link('?simulated', <ShieldOff />, 'Remove a safeguard')}
        {isSimulated && !isStaticSite && link('./', <Server />, 'The real network')}
        {inLabs ? link('#', <Network />, 'Back to the picture') : link('#lab=primer', <FlaskConical />, 'Labs')}
        <label class="button">
          <FolderOpen /> Open a trace
          <input
            class="unseen"
            type="file"
            accept=".json,application/json"
            onChange={(event) => onFile(event.currentTarget)}
          />
        </label>
      </nav>
    </header>
  );
}

/** The editor and the course are loaded only now, and the grader only when it is used. */
function Labs({ chosen }: { readonly chosen: string }): JSX.Element {
  const [loaded, setLoaded] = useState<typeof import('./labs/labs-view.tsx')>();
  useEffect(() => attempt(import('./labs/labs-view.tsx').then(setLoaded)), []);
  return loaded ? <loaded.LabsView chosen={chosen} /> : <p class="nothing">Loading the labs…</p>;
}

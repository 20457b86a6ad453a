import { FlaskConical, FolderOpen, Maximize2, Minimize2, Network, Server, ShieldOff } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { chooseView, homeLink, isSimulated, isStaticSite, place, showsEverything } from './address.ts';
import { ChapterView } from './chapters/chapter-view.tsx';
import { connection } from './connection/live-state.ts';
import { simulator } from './connection/source.ts';
import { Button } from './controls/button.tsx';
import { opensCaption } from './controls/caption.tsx';
import { attempt, Complaint } from './controls/complaint.tsx';
import { Meaning } from './controls/term.tsx';
import { HomeView } from './home-view.tsx';
import icon from './icon.svg';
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
  real: 'These are the banks and databases of your own network.',
  simulated: 'The real code, on a simulated network in this tab.',
  labs: 'Your code is graded on a simulated network, in this browser, and is sent nowhere.',
};

export function Page(): JSX.Element {
  const { lab, chapter, step } = place.value;
  const stateProblem = simulator.value?.stateProblem.value;
  const problem = place.value.problem ?? (stateProblem?.at === place.value && stateProblem.problem);
  return (
    <>
      <Masthead />
      <main>
        <Complaint />
        {problem && (
          <p class="notice bad link-problem" role="alert">
            <b>This is not what the link’s sender saw.</b> {problem} The page has opened afresh instead.
          </p>
        )}
        {replay.value && <ReplayView replay={replay.value} />}
        {/* A lab only hides behind a replay, so that its editor and its results are as they were left. */}
        <div hidden={Boolean(replay.value)}>{lab !== undefined && <Labs chosen={lab} />}</div>
        {!replay.value && lab === undefined && (chapter ? <ChapterView chapter={chapter} step={step} /> : <HomeView />)}
        <Meaning />
      </main>
    </>
  );
}

function Masthead(): JSX.Element {
  const { lab, chapter, network } = place.value;
  const inLabs = lab !== undefined;
  const isHome = !inLabs && !chapter && !replay.value;
  const everything = isHome && showsEverything.value;
  const simulated = network !== 'real';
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
      <p class="motto">{(!isHome || everything) && mottos[inLabs ? 'labs' : simulated ? 'simulated' : 'real']}</p>
      <p class={`tag ${tone}`} role="status" aria-label="Connection">
        {words}
      </p>
      <nav class="buttons" aria-label="Elsewhere">
        {everything && !isSimulated && link('?simulated#view=all', <ShieldOff />, 'Remove a safeguard')}
        {everything && isSimulated && !isStaticSite && link('./#view=all', <Server />, 'The real network')}
        {isHome && (
          <Button toggles onPress={() => chooseView(!everything)}>
            {everything ? <Minimize2 /> : <Maximize2 />} {everything ? 'Show less' : 'Show everything'}
          </Button>
        )}
        {inLabs
          ? link(homeLink.value, <Network />, 'Back to the picture')
          : link('#lab=primer', <FlaskConical />, 'Labs')}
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

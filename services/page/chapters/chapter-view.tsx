import chapters from 'virtual:chapters';
import { ChevronLeft, ChevronRight, Zap } from 'lucide-preact';
import type { JSX } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import { type Chapter, type ChapterStep, partsOf } from '../../../shared/live/chapters/chapter.ts';
import type { ChapterFrame } from '../../../shared/live/chapters/chapter-run.ts';
import { goTo, homeLink, isStaticSite, linkTo, place } from '../address.ts';
import { controls, networkNumber, picture } from '../connection/live-state.ts';
import { simulator, source } from '../connection/source.ts';
import { Button } from '../controls/button.tsx';
import { Caption } from '../controls/caption.tsx';
import { Choice } from '../controls/choice.tsx';
import { attempt } from '../controls/complaint.tsx';
import { Term, type TermName } from '../controls/term.tsx';
import { SimpleNetwork, whyNoNetwork } from '../live-view.tsx';
import { Equation } from '../picture/equation.tsx';
import { marksOf } from '../picture/marks.ts';
import { NetworkPicture } from '../picture/network-picture.tsx';
import { partsThatMatter, simplePicture } from '../picture/what-matters.ts';
import { experimentProgress, obstacleIn, runExperiment } from '../safeguards/experiment.ts';
import { SafeguardSwitch, safeguardNames } from '../safeguards/safeguards.tsx';

const travelMs = 700;

/** The link to every step of the guided path, in order. */
const path = chapters.flatMap((chapter) => chapter.steps.map((_, index) => linkTo(chapter, index + 1)));

export function ChapterView({ chapter, step }: { readonly chapter: Chapter; readonly step: number }): JSX.Element {
  const frames = useMemo(() => simulator.value?.playChapter(chapter), [chapter, simulator.value]);
  const { title, say, experiment, looksBackAt } = chapter.steps[step - 1] as ChapterStep;
  const frame = experiment ? undefined : frames?.[step - 1];
  const position = path.indexOf(linkTo(chapter, step));
  const move = (by: number): void => goTo(path[position + by] ?? homeLink.value);
  const parts = partsOf(say);

  // The parts of the picture that the caption quotes are highlighted, as the quotations are.
  useLayoutEffect(() => {
    for (const element of document.querySelectorAll<HTMLElement>('.picture [data-subject]')) {
      const isQuoted = parts.some(({ subject }) => subject === element.dataset.subject);
      element.toggleAttribute('data-quoted', isQuoted);
    }
  });

  const heading = (
    <>
      <b>{title}</b>
      <span>
        {chapter.title}, step {step} of {chapter.steps.length}
      </span>
      {chapter.safeguard && frame && (
        <span class={frame.safeguardIsOn ? 'tag good' : 'tag bad'}>
          {safeguardNames[chapter.safeguard]}: {frame.safeguardIsOn ? 'on' : 'off'}
        </span>
      )}
    </>
  );
  const sentence = parts.map(({ text, term, subject }) => {
    if (term) return <Term name={term as TermName}>{text}</Term>;
    return subject ? <b data-quotes={subject}>{text}</b> : text;
  });
  const buttons = (
    <>
      <Button onPress={() => move(-1)}>
        <ChevronLeft /> Back
      </Button>
      <Button class="primary" onPress={() => move(1)}>
        {position === path.length - 1 ? 'Finish' : 'Next'} <ChevronRight />
      </Button>
    </>
  );
  return (
    <div class={`lesson ${chapter.hides?.map((part) => `without-${part}`).join(' ') ?? ''}`}>
      <ChapterList current={chapter} />
      <Caption
        failed={Boolean(looksBackAt) || frame?.judgement.verdict === 'fails'}
        heading={heading}
        sentence={sentence}
        buttons={buttons}
        closeLabel="Leave the chapters"
        onClose={() => goTo(homeLink.value)}
        onMove={move}
      >
        {experiment && <Experiment chapter={chapter} experiment={experiment} />}
      </Caption>
      {experiment && (whyNoNetwork() ?? <SimpleNetwork key={networkNumber.value} />)}
      {frames && frame && <Story key={chapter.id} frames={frames} frame={frame} step={step} />}
    </div>
  );
}

export function ChapterList({ current }: { readonly current?: Chapter }): JSX.Element {
  return (
    <nav class="chapters" aria-label="Chapters">
      {chapters.map((chapter, index) => (
        <a key={chapter.id} class="item" href={linkTo(chapter)} aria-current={chapter === current}>
          <span class="number">{index + 1}</span> <span class="name">{chapter.title}</span>
        </a>
      ))}
    </nav>
  );
}

interface StoryProps {
  readonly frames: readonly ChapterFrame[];
  readonly frame: ChapterFrame;
  readonly step: number;
}

function Story({ frames, frame: { picture, judgement, events }, step }: StoryProps): JSX.Element {
  // Every step has the parts that any step needs, so that the picture holds still.
  const shown = simplePicture(picture, new Set(frames.flatMap((frame) => partsThatMatter(frame.picture))));
  // A crash and its restart are separate steps here, so the restart needs a mark of its own.
  const marks = events
    .map((event) => (event.type === 'ready' ? { ...event, type: 'died' as const } : event))
    .flatMap((event, index) => marksOf(event, `${step} ${index}`, travelMs));
  return (
    <>
      <section class="card stage narrated" aria-labelledby="stage">
        <h2 id="stage" class="unseen">
          The network
        </h2>
        <NetworkPicture picture={shown} marks={marks} due={judgement.due} />
      </section>
      <Equation brief picture={shown} totals={judgement} />
    </>
  );
}

interface ExperimentProps {
  readonly chapter: Chapter;
  readonly experiment: NonNullable<ChapterStep['experiment']>;
}

function Experiment({ chapter, experiment: { button, fault } }: ExperimentProps): JSX.Element {
  const { step, network = 'simulated' } = place.value;
  const isReal = network === 'real';
  const progress = experimentProgress.value?.on === source ? experimentProgress.value : undefined;
  const obstacle = isReal && picture.value && obstacleIn(picture.value, controls.value?.honoursKeys ?? false);
  const invitation = isReal ? 'This moves $10 of your own network, whose safeguards cannot be switched off.' : '';
  return (
    <div class="experiment">
      <Button
        class="primary"
        idle={!picture.value || Boolean(obstacle) || (isReal && progress?.isOver === false)}
        onPress={() => attempt(runExperiment(fault, simulator.value?.switchedOff.value.now ?? []))}
      >
        <Zap /> {button}
      </Button>
      {chapter.safeguard && !isReal && <SafeguardSwitch safeguard={chapter.safeguard} />}
      {!isStaticSite && (
        <Choice
          label="Where to try it"
          options={[
            ['simulated', 'Simulated'],
            ['real', 'Your real network'],
          ]}
          value={network}
          onChange={(chosen) => goTo(linkTo(chapter, step) + (chosen === 'real' ? '&on=real' : ''))}
        />
      )}
      <p class="hint" role="status">
        {obstacle || progress?.words || invitation}
      </p>
    </div>
  );
}

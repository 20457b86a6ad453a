import { CircleCheck, CircleDashed, CircleX, Play } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { LabId } from '../../labs/labs.ts';
import { lineIn } from '../../labs/simulated/engine/student-error.ts';
import { address } from '../address.ts';
import { opensCaption } from '../controls/caption.tsx';
import { replay } from '../replay/replay.ts';
import type { LineError } from './editor.tsx';
import type { CheckSummary } from './grader-worker.ts';
import { type GradingProgress, gradings } from './grading.ts';
import { savedScore } from './saved-work.ts';

/** The lines of the student's file that a grading blames. */
export function errorsIn({ problem = '', checks }: GradingProgress): LineError[] {
  const errors = checks.map(({ test }) => ({ line: test.line ?? 0, message: test.output.replace(/\n.*/s, '') }));
  errors.push({ line: Number(lineIn(problem)), message: problem });
  // Several checks often fail on one line, and the first of them says enough.
  return errors.filter(({ line }, index) => line > 0 && errors.findIndex((other) => other.line === line) === index);
}

export function ScoreLine({ id, source }: { readonly id: LabId; readonly source: string }): JSX.Element {
  const [grading, saved] = [gradings.value[id], savedScore(id)];
  const { state = 'graded', checks = [] } = grading?.progress.value ?? {};
  const headline = {
    grading: `Grading check ${checks.length + 1}…`,
    graded: saved ? `Score: ${saved.points}/100` : 'Not graded yet',
    unfinished: 'No score',
  };
  const graded = state === 'graded' ? saved : grading;
  return (
    <p class="score" role="status">
      <b>{headline[state]}</b>{' '}
      {graded && graded.source !== source && <span class="tag warn">for the code before your last edit</span>}
    </p>
  );
}

export function Results({ id }: { readonly id: LabId }): JSX.Element {
  const { checks = [], problem } = gradings.value[id]?.progress.value ?? {};
  const firstFailed = checks.findIndex(({ test }) => test.status === 'failed');

  // A failure that is being played has an address of its own, so that Back returns from it to the results.
  const played = Number(address.value.get('check'));
  useEffect(() => {
    const { test, trace } = checks[played - 1] ?? {};
    const onClose = (): void => history.back();
    if (trace) replay.value = { title: `Check ${played}: ${test?.name}`, trace, playing: true, onClose };
    else if (played) location.replace(`#lab=${id}`);
  }, [played]);

  return (
    <div class="results">
      {!gradings.value[id] && <p class="hint">Press Grade to see each check, and what your code logs.</p>}
      <div role="alert">{problem && <p class="notice bad">{problem}</p>}</div>
      <ol>
        {checks.map((check, index) => (
          <CheckLine key={check.test.name} id={id} number={index + 1} isOpen={index === firstFailed} {...check} />
        ))}
      </ol>
    </div>
  );
}

const looks = {
  passed: [CircleCheck, 'good', 'Passed'],
  failed: [CircleX, 'bad', 'Failed'],
  'not-graded': [CircleDashed, 'quiet', 'Not tried'],
} as const;

type CheckLineProps = CheckSummary & { readonly id: LabId; readonly number: number; readonly isOpen: boolean };

function CheckLine({ id, number, isOpen, test, trace }: CheckLineProps): JSX.Element {
  const [Icon, tone, label] = looks[test.gated ? 'not-graded' : test.status];
  const [headline, ...rest] = test.output.split('\n\n');
  const play = (): void => {
    opensCaption(`[data-check="${number}"]`);
    location.hash = `lab=${id}&check=${number}`;
  };
  return (
    <li class={tone}>
      <p class="check">
        <Icon aria-label={label} role="img" aria-hidden={false} />
        <span>{`${number}. ${test.name}`}</span>
        {trace && (
          <button type="button" class="button small" data-check={number} onClick={play}>
            <Play /> Play the failure
          </button>
        )}
        <b>{`${test.score}/${test.max_score}`}</b>
      </p>
      {test.status !== 'passed' && <p class="cause">{headline}</p>}
      {test.logged && <pre class="log">{test.logged.join('\n')}</pre>}
      {rest.length > 0 && (
        <details open={isOpen}>
          <summary>The trace</summary>
          {rest.map((paragraph) => (
            <pre key={paragraph} class={/^ *\d+ +\| /m.test(paragraph) ? 'diagram' : undefined}>
              {paragraph}
            </pre>
          ))}
        </details>
      )}
    </li>
  );
}

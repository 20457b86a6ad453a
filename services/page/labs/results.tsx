import { CircleCheck, CircleX, Play } from 'lucide-preact';
import type { JSX } from 'preact';
import { opensCaption } from '../controls/caption.tsx';
import { replay } from '../replay/replay.ts';
import type { CheckSummary } from './grader-worker.ts';
import type { Grading } from './grading.ts';

const fullMarks = 100;

export function Results({ grading, source }: { readonly grading: Grading; readonly source: string }): JSX.Element {
  const { state, checks, problem } = grading.progress.value;
  const score = checks.reduce((sum, { test }) => sum + test.score, 0);
  const headline = {
    grading: `Grading check ${checks.length + 1}…`,
    graded: `Score: ${score}/${fullMarks}`,
    unfinished: 'No score',
  };
  return (
    <div class="results">
      <div role="status">
        <p class="score">
          <b>{headline[state]}</b>{' '}
          {grading.source !== source && <span class="tag warn">for the code before your last edit</span>}
        </p>
        {problem && <p class="notice bad">{problem}</p>}
      </div>
      <ol>
        {checks.map((check, index) => (
          <CheckLine key={check.test.name} check={check} number={index + 1} />
        ))}
      </ol>
    </div>
  );
}

function CheckLine({
  check: { test, trace },
  number,
}: {
  readonly check: CheckSummary;
  readonly number: number;
}): JSX.Element {
  const passed = test.status === 'passed';
  const play = (): void => {
    opensCaption(`[data-check="${number}"]`);
    replay.value = trace && { title: `CheckSummary ${number}: ${test.name}`, trace, playing: true };
  };
  return (
    <li class={passed ? 'good' : 'bad'}>
      <p class="check">
        {passed ? (
          <CircleCheck aria-label="Passed" role="img" aria-hidden={false} />
        ) : (
          <CircleX aria-label="Failed" role="img" aria-hidden={false} />
        )}
        <span>
          {number}. {test.name}
        </span>
        {trace && (
          <button type="button" class="button small" data-check={number} onClick={play}>
            <Play /> Play the failure
          </button>
        )}
        <b>
          {test.score}/{test.max_score}
        </b>
      </p>
      {!passed && !trace && <p class="hint">{test.output}</p>}
      {trace && (
        <details>
          <summary>{test.output.split('\n')[0]}</summary>
          <pre>{test.output}</pre>
        </details>
      )}
    </li>
  );
}

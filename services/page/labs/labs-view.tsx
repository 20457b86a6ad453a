import '../styles/labs.css';
import course from 'virtual:course';
import hintsUrl from 'virtual:hints';
import { ClipboardCheck, Download, RotateCcw, Square } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { type Lab, type LabId, labs, solutionFile } from '../../labs/labs.ts';
import { Button } from '../controls/button.tsx';
import { Scrolling } from '../inside/scrolling.tsx';
import { Editor } from './editor.tsx';
import { Grading } from './grading.ts';
import { Results } from './results.tsx';
import { followOtherTabs, loadWork, saveWork, unsaved } from './saved-work.ts';
import { builtIn } from './trusted.ts';

/** As HTML. An instructor may have left their file out. */
const hints: Partial<Record<LabId, string>> = await fetch(hintsUrl)
  .then((response) => response.json())
  .catch(() => ({}));

/** `chosen` is a lab's id or its number. */
export function LabsView({ chosen }: { readonly chosen: string }): JSX.Element {
  const lab = labs.find(({ id }, index) => id === chosen || String(index + 1) === chosen);
  return (
    <div class="labs">
      <nav aria-label="Labs">
        {labs.map(({ id, title }, index) => (
          <a key={id} class="item" href={`#lab=${id}`} title={title} aria-current={id === lab?.id}>
            <span class="number">{index + 1}</span> {id}
          </a>
        ))}
      </nav>
      {lab ? (
        <>
          <Handout key={`${lab.id} handout`} lab={lab} />
          <Work key={lab.id} lab={lab} />
        </>
      ) : (
        <p class="notice bad">This link names no lab. Choose one.</p>
      )}
    </div>
  );
}

function Handout({ lab }: { readonly lab: Lab }): JSX.Element {
  const { beforeHints, afterHints, types } = course[lab.id];
  const html = useMemo(() => ({ __html: builtIn.createHTML(beforeHints + (hints[lab.id] ?? '') + afterHints) }), [lab]);
  return (
    <div class="card handout">
      <Scrolling label="Handout">
        <p class="notice plain">
          Here, <b>Grade</b> stands for <code>queuebank lab grade</code>, and gives the same score. Pass over the steps
          that need a terminal.
        </p>
        <div dangerouslySetInnerHTML={html} />
        <h3>The types</h3>
        {types.map(({ name, text }) => (
          <details key={name}>
            <summary>{name}</summary>
            <pre>{text}</pre>
          </details>
        ))}
      </Scrolling>
    </div>
  );
}

function Work({ lab: { id } }: { readonly lab: Lab }): JSX.Element {
  const [source, setSource] = useState(() => loadWork(id));
  const [grading, setGrading] = useState<Grading>();
  const busy = grading?.progress.value.state === 'grading';
  const edit = (text: string): void => {
    setSource(text);
    saveWork(id, text);
  };
  // A second press, as in a double click, has nothing to add to the first.
  const grade = (): void => void (busy && grading.source === source ? undefined : setGrading(new Grading(id, source)));
  const startOver = (): void => {
    if (confirm('Replace your code with the starter?')) edit(course[id].starter);
  };
  useEffect(() => followOtherTabs(id, setSource), []);
  useEffect(() => () => grading?.stop(), [grading]);
  const download = useMemo(
    () => URL.createObjectURL(new Blob([source], { type: 'application/octet-stream' })),
    [source],
  );
  useEffect(() => () => URL.revokeObjectURL(download), [download]);

  return (
    <section class="card work" aria-labelledby="work">
      <header>
        <h2 id="work">{solutionFile}</h2>
        <span class="buttons">
          <Button idle={source === course[id].starter} onPress={startOver}>
            <RotateCcw /> Start over
          </Button>
          <a class="button" href={download} download={solutionFile}>
            <Download /> Download
          </a>
          <Button idle={!busy} onPress={() => grading?.stop()}>
            <Square /> Stop
          </Button>
          <Button class="primary" onPress={grade}>
            <ClipboardCheck /> Grade
          </Button>
        </span>
      </header>
      <Editor text={source} onChange={edit} onGrade={grade} />
      {unsaved.value ? (
        <p class="notice bad" role="alert">
          This browser will not store your work. Download it before you leave.
        </p>
      ) : (
        <p class="hint">Saved in this browser as you type. Ctrl+Enter grades. Escape, then Tab, leaves the editor.</p>
      )}
      {grading && <Results grading={grading} source={source} />}
    </section>
  );
}

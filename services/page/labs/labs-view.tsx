import '../styles/labs.css';
import { ClipboardCheck, Download, FolderOpen, RotateCcw, Save, Square } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { solutionFile } from '../../labs/labs.ts';
import { Button } from '../controls/button.tsx';
import { Choice } from '../controls/choice.tsx';
import { attempt } from '../controls/complaint.tsx';
import { Scrolling } from '../inside/scrolling.tsx';
import { course, type PublishedLab, primer } from './course.ts';
import { Editor } from './editor.tsx';
import { gradings, startGrading } from './grading.ts';
import { errorsIn, Results, ScoreLine } from './results.tsx';
import { hasUnsavedWork, savedScore, savedSource, saveSource } from './saved-work.ts';
import { builtIn } from './trusted.ts';
import { download, downloadAllWork, loadFile } from './work-files.ts';

/** `chosen` is a lab's id, its number, or `primer`. */
export function LabsView({ chosen }: { readonly chosen: string }): JSX.Element {
  const lab = course.find(({ id, number }) => id === chosen || String(number) === chosen);
  const [loaded, setLoaded] = useState('');
  useEffect(() => setLoaded(''), [chosen]);
  const onFile = (input: HTMLInputElement): void => {
    const [file] = input.files ?? [];
    setLoaded('');
    if (file) attempt(loadFile(file, lab).then(setLoaded));
    // Choosing the same file again must count as a change too.
    input.value = '';
  };
  return (
    <div class="labs">
      <header>
        <nav aria-label="Labs">
          <a class="item" href="#lab=primer" aria-current={chosen === 'primer'}>
            Primer
          </a>
          {course.map((one) => (
            <LabLink key={one.id} lab={one} isOpen={one === lab} />
          ))}
        </nav>
        <span class="buttons">
          <output class="hint">{loaded}</output>
          <Button class="small" onPress={downloadAllWork}>
            <Save /> Save all work
          </Button>
          <label class="button small">
            <FolderOpen /> Load a file
            <input class="unseen" type="file" onChange={(event) => onFile(event.currentTarget)} />
          </label>
        </span>
      </header>
      {lab && <LabView key={lab.id} lab={lab} />}
      {chosen === 'primer' && (
        <div class="card primer">
          <Prose html={primer} />
        </div>
      )}
      {!lab && chosen !== 'primer' && <p class="notice bad">This link names no lab of this site. Choose one above.</p>}
    </div>
  );
}

function LabLink({ lab, isOpen }: { readonly lab: PublishedLab; readonly isOpen: boolean }): JSX.Element {
  const score = savedScore(lab.id);
  const isCurrent = score?.source === (savedSource(lab.id) ?? lab.starter);
  return (
    <a class="item" href={`#lab=${lab.id}`} title={lab.title} aria-current={isOpen}>
      <span class="number">{lab.number}</span> {lab.id}{' '}
      {score && (
        <span class={`tag ${isCurrent ? (score.points === 100 ? 'good' : 'warn') : 'quiet'}`}>
          {score.points}
          {isCurrent ? <span class="unseen"> points</span> : <span title="The code has changed since">, edited</span>}
        </span>
      )}
    </a>
  );
}

function LabView({ lab }: { readonly lab: PublishedLab }): JSX.Element {
  const source = savedSource(lab.id) ?? lab.starter;
  const grading = gradings.value[lab.id];
  const panes = {
    Handout: <Prose html={lab.handout} />,
    Results: <Results id={lab.id} />,
    Types: <pre>{lab.types}</pre>,
  };
  const options = Object.keys(panes).map((name) => [name, name] as const);
  const [pane, setPane] = useState(grading ? 'Results' : 'Handout');
  const grade = (): void => {
    startGrading(lab.id, savedSource(lab.id) ?? lab.starter);
    setPane('Results');
  };
  const startOver = (): void => {
    if (confirm('Replace your code with the starter?')) saveSource(lab.id, lab.starter);
  };
  return (
    <>
      <div class="card reading">
        <Choice label="What to read" options={options} value={pane} onChange={setPane} />
        {/* Panes are hidden and not removed, so that each stays scrolled to where it was left. */}
        {Object.entries(panes).map(([name, content]) => (
          <div key={name} hidden={name !== pane}>
            <Scrolling label={name}>{content}</Scrolling>
          </div>
        ))}
      </div>
      <section class="card work" aria-labelledby="work">
        <header>
          <h2 id="work">{solutionFile}</h2>
          <span class="buttons">
            <Button idle={source === lab.starter} onPress={startOver}>
              <RotateCcw /> Start over
            </Button>
            <Button onPress={() => download(`lab${lab.number}-${lab.id}.ts`, source)}>
              <Download /> Download
            </Button>
            <Button idle={grading?.progress.value.state !== 'grading'} onPress={() => grading?.stop()}>
              <Square /> Stop
            </Button>
            <Button class="primary" onPress={grade}>
              <ClipboardCheck /> Grade
            </Button>
          </span>
        </header>
        <Editor
          text={source}
          errors={grading?.source === source ? errorsIn(grading.progress.value) : []}
          onChange={(text) => saveSource(lab.id, text)}
          onGrade={grade}
        />
        <ScoreLine id={lab.id} source={source} />
        {hasUnsavedWork() ? (
          <p class="notice bad" role="alert">
            This browser will not store your work. Press Save all work before you leave.
          </p>
        ) : (
          <p class="hint">Saved in this browser as you type. Ctrl+Enter grades. Escape, then Tab, leaves the editor.</p>
        )}
      </section>
    </>
  );
}

function Prose({ html }: { readonly html: string }): JSX.Element {
  return (
    <div class="handout" dangerouslySetInnerHTML={useMemo(() => ({ __html: builtIn.createHTML(html) }), [html])} />
  );
}

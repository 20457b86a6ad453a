import { indentWithTab } from '@codemirror/commands';
import { javascript } from '@codemirror/lang-javascript';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { type Diagnostic, lintGutter, setDiagnostics } from '@codemirror/lint';
import { keymap } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { basicSetup, EditorView } from 'codemirror';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { solutionFile } from '../../labs/labs.ts';

export interface LineError {
  readonly line: number;
  readonly message: string;
}

interface EditorProps {
  readonly text: string;
  readonly errors: readonly LineError[];
  /** Only for the user's own edits. */
  readonly onChange: (text: string) => void;
  readonly onGrade: () => void;
}

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--accent)' },
  { tag: [tags.string, tags.number, tags.bool, tags.null], color: 'var(--good)' },
  { tag: [tags.typeName, tags.className], color: 'var(--warn)' },
  { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
]);

const theme = EditorView.theme({
  '&': { height: '100%', fontSize: '0.92rem' },
  '&.cm-focused': { outline: '2px solid var(--accent)', outlineOffset: '-2px' },
  '.cm-scroller': { fontFamily: 'var(--monospace)' },
  '@media (width < 42rem)': { '.cm-lineWrapping': { flexShrink: 0, whiteSpace: 'pre' } },
  '.cm-cursor': { borderColor: 'var(--ink)' },
  '.cm-gutters, .cm-panels, .cm-tooltip': {
    color: 'var(--muted)',
    background: 'var(--well)',
    borderColor: 'var(--line)',
  },
  '.cm-panels, .cm-tooltip, .cm-panel button': { color: 'var(--ink)' },
  '.cm-textfield, .cm-button, .cm-button:active': { background: 'var(--raised)' },
  '.cm-textfield, .cm-button, .cm-panel.cm-search label': { fontSize: '0.85rem', borderColor: 'var(--edge)' },
  '.cm-searchMatch': { background: 'var(--warn-soft)', outline: '1px solid var(--warn)' },
  '.cm-diagnostic': { maxWidth: '32rem' },
  // CodeMirror draws its marks with images in data: URLs, which the content security policy forbids.
  '.cm-lintRange-error': { background: 'var(--bad-soft)', textDecoration: 'underline wavy var(--bad)' },
  '.cm-lint-marker-error': { content: 'normal', background: 'var(--bad)', borderRadius: '50%', scale: '0.7' },
  '.cm-activeLine, .cm-activeLineGutter': { background: 'color-mix(in srgb, var(--accent) 6%, transparent)' },
  '.cm-selectionBackground': { background: 'color-mix(in srgb, var(--accent) 25%, transparent) !important' },
});

export function Editor(props: EditorProps): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const grade = (): true => {
      latest.current.onGrade();
      return true;
    };
    view.current = new EditorView({
      doc: props.text,
      // In a shadow root its styles need no <style> element, which the content security policy forbids.
      parent: host.current?.attachShadow({ mode: 'open' }),
      extensions: [
        keymap.of([
          { key: 'Mod-Enter', run: grade },
          { key: 'Mod-s', run: grade },
        ]),
        basicSetup,
        keymap.of([indentWithTab]),
        javascript({ typescript: true }),
        syntaxHighlighting(colours),
        theme,
        lintGutter(),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ 'aria-label': solutionFile, tabindex: '0' }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged && !state.doc.eq(state.toText(latest.current.text)))
            latest.current.onChange(state.doc.toString());
        }),
      ],
    });
    return () => view.current?.destroy();
  }, []);

  // New text arrives as an edit, so that it can be undone.
  useLayoutEffect(() => {
    const { state } = view.current ?? {};
    if (state && !state.doc.eq(state.toText(props.text)))
      view.current?.dispatch({ changes: { from: 0, to: state.doc.length, insert: props.text } });
  }, [props.text]);

  useLayoutEffect(() => {
    const editor = view.current as EditorView;
    const marks = props.errors.map((error) => markOf(editor, error));
    const effects = marks.slice(0, 1).map(({ from }) => EditorView.scrollIntoView(from));
    editor.dispatch(setDiagnostics(editor.state, marks), { effects });
  }, [JSON.stringify(props.errors)]);

  return <div ref={host} class="editor" />;
}

/** Underlines a line without its indentation. An error at the end of the file belongs to the last line of code. */
function markOf({ state: { doc } }: EditorView, { line, message }: LineError): Diagnostic {
  const { to, text } = doc.line(Math.min(line, doc.lineAt(doc.toString().trimEnd().length).number));
  return { from: to - text.trimStart().length, to, severity: 'error', message };
}

import { indentWithTab } from '@codemirror/commands';
import { javascript } from '@codemirror/lang-javascript';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { keymap } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { basicSetup, EditorView } from 'codemirror';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { solutionFile } from '../../labs/labs.ts';

interface EditorProps {
  readonly text: string;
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
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ 'aria-label': solutionFile, tabindex: '0' }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged && state.doc.toString() !== latest.current.text) latest.current.onChange(state.doc.toString());
        }),
      ],
    });
    return () => view.current?.destroy();
  }, []);

  // As an edit, so that it can be undone.
  useLayoutEffect(() => {
    const { doc } = view.current?.state ?? {};
    if (doc && doc.toString() !== props.text)
      view.current?.dispatch({ changes: { from: 0, to: doc.length, insert: props.text } });
  }, [props.text]);

  return <div ref={host} class="editor" />;
}

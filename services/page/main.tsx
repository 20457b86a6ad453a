import './styles/base.css';
import './styles/controls.css';
import './styles/layout.css';
import './styles/picture.css';
import './styles/lane.css';
import './styles/inside.css';
import './styles/lesson.css';
import './without-eval.ts';
import './controls/double-click.ts';
import { effect, untracked } from '@preact/signals';
import { render } from 'preact';
import { place } from './address.ts';
import { consoleSource } from './connection/console-source.ts';
import { connect } from './connection/live-state.ts';
import { simulator, source } from './connection/source.ts';
import { attempt } from './controls/complaint.tsx';
import { Page } from './page.tsx';

async function loadSimulator(): Promise<void> {
  simulator.value = await import('./connection/simulated-source.ts');
}

// The address decides which network is on show. The simulator is loaded only once it is wanted.
effect(() => {
  const [wanted, loaded] = [place.value, simulator.value];
  untracked(() => {
    if (wanted.network === 'real') return source === consoleSource || connect(consoleSource);
    if (loaded) return wanted.network && loaded.simulate(wanted);
    return wanted.lab === undefined && attempt(loadSimulator());
  });
});

const root = document.getElementById('page') as HTMLElement;
root.replaceChildren();
render(<Page />, root);

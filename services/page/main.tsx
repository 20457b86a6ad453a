import './styles/base.css';
import './styles/controls.css';
import './styles/layout.css';
import './styles/picture.css';
import './styles/lane.css';
import './styles/inside.css';
import './without-eval.ts';
import './controls/double-click.ts';
import { render } from 'preact';
import { isSimulated } from './address.ts';
import { consoleSource } from './connection/console-source.ts';
import { connect } from './connection/live-state.ts';
import { Page } from './page.tsx';

// One page with two sources. The simulator is loaded only if it is wanted.
const simulator = isSimulated ? await import('./safeguards/safeguards.tsx') : undefined;
if (simulator) simulator.startSimulator();
else connect(consoleSource);

const root = document.getElementById('page') as HTMLElement;
root.replaceChildren();
render(<Page safeguards={simulator && <simulator.Safeguards />} />, root);

import './styles/base.css';
import './styles/controls.css';
import './styles/layout.css';
import './styles/picture.css';
import './styles/lane.css';
import './styles/inside.css';
import { render } from 'preact';
import { config } from 'zod/v4/core';
import { isSimulated } from './address.ts';
import { consoleSource } from './connection/console-source.ts';
import { connect } from './connection/live-state.ts';
import { Page } from './page.tsx';

// Or zod tries `new Function`, which the content security policy forbids.
config({ jitless: true });

// One page with two sources. Only the one that is wanted is loaded.
const simulator = isSimulated ? await import('./safeguards/safeguards.tsx') : undefined;
if (simulator) simulator.startSimulator();
else connect(consoleSource);

const root = document.getElementById('page') as HTMLElement;
root.replaceChildren();
render(<Page safeguards={simulator && <simulator.Safeguards />} />, root);

import './styles/base.css';
import './styles/controls.css';
import './styles/layout.css';
import './styles/picture.css';
import './styles/lane.css';
import './styles/inside.css';
import { render } from 'preact';
import { consoleSource } from './connection/console-source.ts';
import { connect } from './connection/live-state.ts';
import { Page } from './page.tsx';

connect(consoleSource);
render(<Page />, document.getElementById('page') as HTMLElement);

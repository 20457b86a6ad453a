import './styles/base.css';
import './styles/controls.css';
import './styles/layout.css';
import './styles/picture.css';
import './styles/lane.css';
import './styles/inside.css';
import { render } from 'preact';
import { connect } from './connection/live-network.ts';
import { Page } from './page.tsx';

connect();
render(<Page />, document.getElementById('page') as HTMLElement);

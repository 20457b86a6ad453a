import './styles/base.css';
import './styles/controls.css';
import './styles/layout.css';
import './styles/picture.css';
import './styles/lane.css';
import './styles/inside.css';
import { options, render } from 'preact';
import { connect } from './connection/live-network.ts';
import { Page } from './page.tsx';

// However many updates arrive, the page is drawn at most once a frame.
options.debounceRendering = (draw) => requestAnimationFrame(draw);

connect();
render(<Page />, document.getElementById('page') as HTMLElement);

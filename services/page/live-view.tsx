import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Controls, Picture } from '../../shared/api/live.ts';
import { Charts } from './charts/charts.tsx';
import { marks } from './connection/live-marks.ts';
import {
  connection,
  controls,
  networkNumber,
  picture,
  sampled,
  totals,
  totalsBehindSeconds,
  touring,
} from './connection/live-state.ts';
import { Choice } from './controls/choice.tsx';
import { NodeMenu, QueueMenu } from './controls/fault-menus.tsx';
import { EarlierRequests } from './controls/request-notice.tsx';
import { setAsideAll, stopAllRetries } from './controls/sent-requests.ts';
import { TokenForm } from './controls/token-form.tsx';
import { Toolbar } from './controls/toolbar.tsx';
import { TourCaption, TourList } from './controls/tours.tsx';
import { Traffic } from './controls/traffic.tsx';
import { TransferForm } from './controls/transfer-form.tsx';
import { WithdrawalForm } from './controls/withdrawal-form.tsx';
import { Inside } from './inside/inside.tsx';
import { Equation } from './picture/equation.tsx';
import { Legend } from './picture/legend.tsx';
import { isCrowded, NetworkPicture } from './picture/network-picture.tsx';

export function LiveView({ children }: { readonly children: ComponentChildren }): JSX.Element {
  if (connection.value === 'locked') return <TokenForm />;
  if (!picture.value || !controls.value) return <p class="nothing">Looking for the network…</p>;
  const stale = connection.value !== 'live';
  return (
    <div class={`layout ${isCrowded(picture.value) ? 'wide' : ''} ${stale ? 'stale' : ''}`}>
      {children}
      <Equation totals={totals.value} behindSeconds={totalsBehindSeconds.value} stale={stale} />
      <Stage picture={picture.value} controls={controls.value} />
      <div class="desk">
        <TourList controls={controls.value} />
        <Traffic traffic={controls.value.traffic} />
        <Requests key={networkNumber.value} picture={picture.value} />
      </div>
      <Inside key={networkNumber.value} picture={picture.value} />
      <Charts />
    </div>
  );
}

function Stage({ picture, controls }: { readonly picture: Picture; readonly controls: Controls }): JSX.Element {
  return (
    <section class={sampled.value ? 'card stage busy' : 'card stage'} aria-labelledby="stage">
      <h2 id="stage" class="unseen">
        The network
      </h2>
      {controls.tour ? (
        <TourCaption tour={controls.tour} tours={controls.tours} />
      ) : (
        <Toolbar picture={picture} controls={controls} />
      )}
      {picture.remedies?.map(({ problem, command }) => (
        <p key={command} role="alert" class="notice bad">
          {problem} Bring it back with <code>{command}</code>
        </p>
      ))}
      <NetworkPicture
        picture={picture}
        marks={marks.value}
        spotlight={controls.tour?.accounts}
        nodeControls={(node) => <NodeMenu node={node} />}
        queueControls={(queue) => <QueueMenu queue={queue} />}
      />
      {sampled.value && <p class="notice warn">Busy: moving messages are a sample.</p>}
      <Legend />
    </section>
  );
}

function Requests({ picture }: { readonly picture: Picture }): JSX.Element {
  const [kind, setKind] = useState<'transfer' | 'withdrawal'>('transfer');
  // Nothing may be sent unseen, so retries end when this card leaves the screen. They would also upset a tour.
  useEffect(() => stopAllRetries, [touring.value]);
  const choose = (chosen: typeof kind): void => {
    setAsideAll();
    setKind(chosen);
  };
  return (
    <section class="card requests" aria-labelledby="requests">
      <header>
        <h2 id="requests">Try it</h2>
        <Choice
          label="Kind of request"
          options={[
            ['transfer', 'Transfer'],
            ['withdrawal', 'Cash'],
          ]}
          value={kind}
          onChange={choose}
        />
      </header>
      <div hidden={kind !== 'transfer'}>
        <TransferForm picture={picture} />
      </div>
      <div hidden={kind !== 'withdrawal'}>
        <WithdrawalForm picture={picture} />
      </div>
      <EarlierRequests />
    </section>
  );
}

import type { ComponentChildren, JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { Picture } from '../../shared/api/live.ts';
import { place } from './address.ts';
import { marks } from './connection/live-marks.ts';
import { connection, controls, picture, sampled, totals, totalsBehindSeconds } from './connection/live-state.ts';
import { NodeMenu, QueueMenu } from './controls/fault-menus.tsx';
import { TokenForm } from './controls/token-form.tsx';
import { Toolbar } from './controls/toolbar.tsx';
import { Equation } from './picture/equation.tsx';
import { NetworkPicture } from './picture/network-picture.tsx';
import { partsThatMatter, simplePicture } from './picture/what-matters.ts';
import { Causes } from './safeguards/safeguards.tsx';

/** What stands in for the running network while there is nothing to draw. */
export function whyNoNetwork(): JSX.Element | undefined {
  if (connection.value === 'locked') return <TokenForm />;
  return picture.value && controls.value ? undefined : <p class="nothing">Looking for the network…</p>;
}

/** A part that has once mattered stays, so that the picture does not flicker. */
export function SimpleNetwork({ children }: { readonly children?: ComponentChildren }): JSX.Element | null {
  const parts = useRef(new Set<string>()).current;
  if (!picture.value) return null;
  for (const part of partsThatMatter(picture.value, marks.value)) parts.add(part);
  return (
    <LiveNetwork simple picture={simplePicture(picture.value, parts)}>
      {children}
    </LiveNetwork>
  );
}

interface LiveNetworkProps {
  readonly picture: Picture;
  /** It has no fault menus, and a toolbar only while something needs it. */
  readonly simple?: boolean;
  /** Stands under the picture. */
  readonly children: ComponentChildren;
}

/** The running network, real or simulated, and its verdict. */
export function LiveNetwork({ picture, simple = false, children }: LiveNetworkProps): JSX.Element {
  const stale = connection.value !== 'live';
  const { chapter, network } = place.value;
  return (
    <>
      <section class={`card stage ${sampled.value ? 'busy' : ''} ${stale ? 'stale' : ''}`} aria-labelledby="stage">
        <h2 id="stage" class="unseen">
          The network
        </h2>
        {controls.value && !(chapter && network === 'simulated') && (
          <Toolbar picture={picture} controls={controls.value} onlyIfNeeded={simple} />
        )}
        {picture.remedies?.map(({ problem, command }) => (
          <p key={command} role="alert" class="notice bad">
            {problem} Bring it back with <code>{command}</code>
          </p>
        ))}
        <NetworkPicture
          picture={picture}
          marks={marks.value}
          due={totals.value?.due}
          nodeControls={(node) => (simple ? undefined : <NodeMenu node={node} />)}
          queueControls={(queue) => (simple ? undefined : <QueueMenu queue={queue} />)}
        />
        {sampled.value && <p class="notice warn">Busy: moving messages are a sample.</p>}
        {children}
      </section>
      <Equation
        brief={simple}
        picture={picture}
        marks={marks.value}
        totals={totals.value}
        behindSeconds={totalsBehindSeconds.value}
        stale={stale}
      >
        {network === 'simulated' && <Causes />}
      </Equation>
    </>
  );
}

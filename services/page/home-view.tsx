import chapters from 'virtual:chapters';
import { ChevronRight } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Picture } from '../../shared/api/live.ts';
import type { Chapter } from '../../shared/live/chapters/chapter.ts';
import { isSimulated, linkTo, showsEverything } from './address.ts';
import { ChapterList } from './chapters/chapter-view.tsx';
import { Charts } from './charts/charts.tsx';
import { controls, networkNumber, picture } from './connection/live-state.ts';
import { source } from './connection/source.ts';
import { opensCaption } from './controls/caption.tsx';
import { Choice } from './controls/choice.tsx';
import { EarlierRequests } from './controls/request-notice.tsx';
import { setAsideAll, stopAllRetries } from './controls/sent-requests.ts';
import { Traffic } from './controls/traffic.tsx';
import { TransferForm } from './controls/transfer-form.tsx';
import { WithdrawalForm } from './controls/withdrawal-form.tsx';
import { Inside } from './inside/inside.tsx';
import { TransferSentence } from './inside/sentences.tsx';
import { usePolled } from './inside/use-polled.ts';
import { LiveNetwork, SimpleNetwork, whyNoNetwork } from './live-view.tsx';
import { Legend } from './picture/legend.tsx';
import { isCrowded } from './picture/network-picture.tsx';
import { Safeguards } from './safeguards/safeguards.tsx';

export function HomeView(): JSX.Element {
  const missing = whyNoNetwork();
  if (missing || !picture.value) return <>{missing}</>;
  return showsEverything.value ? <Everything picture={picture.value} /> : <FirstScreen picture={picture.value} />;
}

function FirstScreen({ picture }: { readonly picture: Picture }): JSX.Element {
  return (
    <div class="lesson first-screen">
      <div class="opening">
        <p>
          <b>queuebank moves money between banks exactly once</b>, even when a bank crashes or a message is lost.
        </p>
        <a class="button primary" href={linkTo(chapters[0] as Chapter)} onClick={() => opensCaption('.opening a')}>
          Start: see how, in five minutes <ChevronRight />
        </a>
      </div>
      <SimpleNetwork key={networkNumber.value}>
        <div class="requests">
          <TransferForm simple picture={picture} />
          {controls.value?.traffic.running && <LatestTransfer />}
          <EarlierRequests />
        </div>
      </SimpleNetwork>
      <Legend />
    </div>
  );
}

function LatestTransfer(): JSX.Element {
  const newest = usePolled('newest', () => source.client().transfers({ order: 'newest', limit: 1 }));
  const [transfer] = newest.value?.transfers ?? [];
  return (
    <p class="hint latest">
      Demo traffic is sending small transfers. {transfer && <TransferSentence brief transfer={transfer} />}
    </p>
  );
}

function Everything({ picture }: { readonly picture: Picture }): JSX.Element {
  return (
    <div class={`layout ${isCrowded(picture) ? 'wide' : ''}`}>
      {isSimulated && <Safeguards />}
      <LiveNetwork picture={picture}>
        <Legend />
      </LiveNetwork>
      <div class="desk">
        <Requests key={networkNumber.value} picture={picture} />
        {controls.value && <Traffic traffic={controls.value.traffic} />}
        <div class="card guide">
          <h2>The guided path</h2>
          <ChapterList />
        </div>
      </div>
      <Inside key={networkNumber.value} picture={picture} />
      <Charts />
    </div>
  );
}

function Requests({ picture }: { readonly picture: Picture }): JSX.Element {
  const [kind, setKind] = useState<'transfer' | 'withdrawal'>('transfer');
  // Nothing may be sent unseen, so retries end when this card leaves the screen.
  useEffect(() => stopAllRetries, []);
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

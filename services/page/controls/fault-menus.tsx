import { Zap } from 'lucide-preact';
import type { JSX } from 'preact';
import type { PicturedNode, PicturedQueue } from '../../../shared/api/live.ts';
import { type Fault, misdeliveryTypes, type nodeFaultTypes } from '../../../shared/model/faults.ts';
import { queueTitle, workAt } from '../../../shared/report/wording.ts';
import { controls } from '../connection/live-state.ts';
import { source } from '../connection/source.ts';
import { nodeName, shortQueueTitle } from '../format.ts';
import { Choice } from './choice.tsx';
import { attempt } from './complaint.tsx';
import { Menu } from './menu.tsx';

const nodeFaultWords: Record<(typeof nodeFaultTypes)[number], readonly [string, string]> = {
  kill: ['Kill', 'It crashes at once, and is restarted'],
  stop: ['Stop', 'It crashes and stays down'],
  start: ['Start', 'Bring it back'],
  pause: ['Pause', 'Freeze it in the middle of whatever it does'],
  resume: ['Resume', 'Thaw it'],
  cut: ['Cut', 'It runs on, but cannot reach the broker'],
  heal: ['Heal', 'Connect it to the broker again'],
};

const misdeliveryTitles = { drop: 'Lose', duplicate: 'Repeat', delay: 'Delay' } as const;

function inject(fault: Fault): void {
  attempt(source.client().fault(fault));
}

function faultsFor({ state, cut }: PicturedNode): (keyof typeof nodeFaultWords)[] {
  const link = cut ? 'heal' : 'cut';
  return state === 'stopped' ? ['start', link] : ['kill', 'stop', state === 'paused' ? 'resume' : 'pause', link];
}

export function NodeMenu({ node }: { readonly node: PicturedNode }): JSX.Element {
  const face = (
    <>
      <Zap /> <span class="wordy">Faults</span>
    </>
  );
  return (
    <Menu label={`Faults of ${nodeName(node)}`} class="button small" face={face}>
      {(close) => {
        const choose = (fault: Fault) => (): void => {
          close();
          inject(fault);
        };
        return (
          <>
            <p class="heading">Faults of {nodeName(node)}</p>
            {faultsFor(node).map((type) => (
              <button key={type} type="button" class="item" onClick={choose({ type, node: node.id })}>
                <b>{nodeFaultWords[type][0]}</b> <small>{nodeFaultWords[type][1]}</small>
              </button>
            ))}
            <p class="heading">Crash once, when it next reaches</p>
            {controls.value?.crashPoints[node.id]?.map((point) => {
              const armed = node.crashAt.includes(point);
              const disarm = (): void => {
                close();
                attempt(source.tell('disarm', { node: node.id, point }));
              };
              return (
                <button
                  key={point}
                  type="button"
                  class="item point"
                  aria-current={armed}
                  onClick={armed ? disarm : choose({ type: 'crash-at', node: node.id, point })}
                >
                  {point} <small>{armed ? 'armed: press to disarm' : workAt(point)}</small>
                </button>
              );
            })}
          </>
        );
      }}
    </Menu>
  );
}

export function QueueMenu({ queue }: { readonly queue: PicturedQueue }): JSX.Element {
  const { name, from, to, misdeliveries } = queue;
  const face = (
    <>
      <Zap /> <span>{shortQueueTitle(name)}</span>
    </>
  );
  return (
    <Menu label={`Faults of ${queueTitle(name)}`} class="button small lane-name" face={face}>
      {(close) => (
        <>
          <p class="heading">
            What the broker does to messages from {from} to {to}
          </p>
          {misdeliveryTypes.map((type) => (
            <div key={type} class="setting">
              <b>{misdeliveryTitles[type]}</b>
              <Choice
                label={misdeliveryTitles[type]}
                options={[
                  ['0', 'None'],
                  ['0.5', 'Half'],
                  ['1', 'All'],
                ]}
                value={String(misdeliveries.find((active) => active.type === type)?.rate ?? 0)}
                onChange={(rate) => inject({ type, queue: name, rate: Number(rate) })}
              />
            </div>
          ))}
          {controls.value?.held.some((held) => held.queue === name) && (
            <button
              type="button"
              class="item"
              onClick={() => {
                close();
                attempt(source.tell('step', { queue: name }));
              }}
            >
              <b>Deliver</b> <small>Let this queue go first</small>
            </button>
          )}
        </>
      )}
    </Menu>
  );
}

import { Banknote, Bomb, DatabaseZap, Landmark, Pause, RotateCw, Scissors, Skull, WifiOff } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import type { Judgement, PicturedAccount, PicturedNode } from '../../../shared/api/live.ts';
import { centsOf } from '../../../shared/client/amounts.ts';
import { formatCents } from '../../../shared/model/money.ts';
import { dollars, plural } from '../../../shared/report/figures.ts';
import { Term } from '../controls/term.tsx';
import { nodeName, shortDollars, signedDollars } from '../format.ts';
import { type Mark, marksOn } from './marks.ts';

interface NodeCardProps {
  readonly node: PicturedNode;
  readonly marks: readonly Mark[];
  readonly spotlight: readonly string[] | undefined;
  readonly due: Judgement['due'];
  readonly children: ComponentChildren;
}

/** How many tags fit on a card's edge. The rest take room inside it. */
const edgeRoom = 2;

const purposeWords = {
  requested: 'requested',
  confirmed: 'confirmed',
  income: 'Penalty income',
  approved: 'Set aside for ATMs',
  cash: 'Paid out',
} as const;

const answerTones: Record<string, string> = { 'no answer': 'bad', declined: 'warn', repeat: 'plain' };

export function NodeCard({ node, marks, spotlight, due, children }: NodeCardProps): JSX.Element {
  const holding = node.accounts.filter(isHolding);
  const customers = node.accounts.filter(({ purpose }) => !purpose);
  const shown = pickCustomers(customers, node.role === 'clearing' ? 6 : 2, spotlight);
  const rest = customers.filter((account) => !shown.includes(account));
  const restCents = rest.reduce((sum, { balance }) => sum + centsOf(balance), 0n);
  // The bank's own accounts would only distract until there is something in them.
  const own = node.accounts.filter(
    (account) => account.purpose === 'cash' || (account.purpose && !isHolding(account) && account.balance !== '0.00'),
  );
  const row = (account: PicturedAccount): JSX.Element => (
    <AccountRow
      key={account.id}
      account={account}
      due={due?.find((it) => it.account === account.id)?.balance}
      change={marksOn(marks, 'posted', account.id).at(-1)}
    />
  );
  return (
    <section class={`node ${node.role} ${node.state}`} aria-label={nodeName(node)} data-node={node.id}>
      <header>
        {node.role === 'atm' ? <Banknote /> : <Landmark />}
        <h3 class={fit(node.id)}>{nodeName(node)}</h3>
        {children}
      </header>
      {node.role === 'clearing' && (
        <p class="role">
          The <Term name="clearing bank" /> takes the customers’ requests.
        </p>
      )}
      <Conditions node={node} marks={marks} />
      <dl>
        {shown.map(row)}
        {rest.length > 0 && (
          <div class="account rest">
            <dt>{node.moreAccounts ? 'and more' : plural(rest.length, 'other')}</dt>
            <dd>{node.moreAccounts ? '' : dollars(formatCents(restCents))}</dd>
          </div>
        )}
        {own.map(row)}
      </dl>
      {node.requests?.map(({ amount, key, answer }, index) => (
        <p key={index} class="asked" data-subject={`request ${index + 1}`}>
          <span>
            Request for {shortDollars(amount)}
            {key && `, key “${key}”`}
          </span>{' '}
          <span class={`tag ${answerTones[answer] ?? 'good'}`}>{answer}</span>
        </p>
      ))}
      {holding.length > 0 && (
        <div class="holding">
          <h4>
            {nodeName(node)}’s <Term name="holding account">holding accounts</Term>
          </h4>
          <dl>{holding.map(row)}</dl>
        </div>
      )}
    </section>
  );
}

function pickCustomers(
  customers: PicturedAccount[],
  room: number,
  spotlight: readonly string[] = [],
): PicturedAccount[] {
  const lit = customers.filter(({ id }) => spotlight.includes(id));
  if (lit.length > 0) return lit;
  // The line that sums up the rest takes a row too.
  return customers.length <= room ? customers : customers.slice(0, room - 1);
}

/** A name is never cut short, since two may differ only at their ends. A long one is set smaller, and wraps. */
function fit(id: string): string {
  return id.length > 10 ? 'long' : '';
}

function isHolding({ purpose }: PicturedAccount): boolean {
  return purpose === 'requested' || purpose === 'confirmed';
}

function Conditions({ node, marks }: Pick<NodeCardProps, 'node' | 'marks'>): JSX.Element {
  const tag = (tone: string, icon: JSX.Element | null, words: ComponentChildren): JSX.Element => (
    <li class={`tag ${tone}`}>
      {icon}
      {words}
    </li>
  );
  const running = node.state === 'running';
  // A restart can be over before anyone has seen it.
  const justDied = marksOn(marks, 'died', node.id).length > 0;
  const states = [
    node.state === 'stopped' && tag('bad solid', <Skull />, 'Crashed'),
    node.state === 'starting' && tag('bad solid', <Skull />, 'Crashed, restarting'),
    node.state === 'paused' && tag('warn solid', <Pause />, 'Frozen'),
    node.state === 'unreachable' && tag('bad solid', <WifiOff />, 'Unreachable'),
    running && justDied && tag('bad', <RotateCw />, 'Restarted'),
    node.cut && tag('bad', <Scissors />, 'Cut off'),
    running &&
      node.mode === 'partition' &&
      tag('warn solid', <WifiOff />, <Term name="partition mode">Partition mode</Term>),
    node.unreadable && tag('bad', <DatabaseZap />, 'Database silent'),
  ].filter(Boolean);
  return (
    <>
      <ul class="conditions on-edge" data-subject={`state ${node.id}`}>
        {states.slice(0, edgeRoom)}
      </ul>
      <ul class="conditions">
        {states.slice(edgeRoom)}
        {marksOn(marks, 'crashed', node.id).map(({ point }) => tag('bad', null, `Crashed at ${point}`))}
        {node.crashAt.map((point) => tag('warn', <Bomb />, `Will crash at ${point}`))}
      </ul>
    </>
  );
}

function AccountRow({
  account,
  due,
  change,
}: {
  account: PicturedAccount;
  due: string | undefined;
  change: (Mark & { kind: 'posted' }) | undefined;
}): JSX.Element {
  const { id, purpose, closed, balance } = account;
  const posted = change?.amount;
  return (
    <div class={`account ${purpose ? '' : fit(id)}`} data-account={id} data-subject={id}>
      <dt>
        {!purpose && id.length <= 3 && <small class="noun">Account </small>}
        {purpose && !isHolding(account) ? <small>{purposeWords[purpose]}</small> : id}
        {purpose && isHolding(account) && <small> {purposeWords[purpose]}</small>}
        {closed && <small> closed</small>}
      </dt>
      <dd>
        {posted && (
          <span key={change?.id} class={`change ${posted.startsWith('-') ? 'debit' : 'credit'}`}>
            {signedDollars(posted)}
          </span>
        )}
        <b class={balance.startsWith('-') ? 'overdrawn' : ''}>{dollars(balance)}</b>
      </dd>
      {due && (
        <dd class="aside tag bad solid" data-subject={`due ${id}`}>
          should be {dollars(due)}
        </dd>
      )}
      {account.overdraft && !purpose && !due && <dd class="aside">may be overdrawn</dd>}
    </div>
  );
}

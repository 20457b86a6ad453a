import { type Answer, type Database, post, type Request, serve } from './service.ts';

interface Transfer {
  from: string;
  to: string;
  cents: number;
  route: 'direct' | 'holding';
}

interface Message {
  account: string;
  cents: number;
}

// Bank C

async function acceptTransfer(db: Database, { headers, body }: Request<Transfer>): Promise<Answer> {
  await send({ account: body.from, cents: -body.cents });
  await send({ account: body.to, cents: body.cents });
  const sql = "INSERT INTO outcomes (key, status) VALUES ($1, 'settled') ON CONFLICT DO NOTHING";
  await db.query(sql, [headers['idempotency-key']]);
  return { status: 202, body: {} };
}

async function send(message: Message): Promise<void> {
  const bank = message.account[0];
  const { status } = await post(`${process.env[`BANK_${bank}_URL`]}/messages`, message);
  if (status !== 200) throw new Error(`Bank ${bank} answered ${status}`);
}

// Banks A and B

async function receive(db: Database, { body }: Request<Message>): Promise<Answer> {
  await db.query('UPDATE accounts SET cents = cents + $1 WHERE id = $2', [body.cents, body.account]);
  return { status: 200, body: {} };
}

if (process.argv[2] === 'C') serve({ '/transfers': acceptTransfer });
else serve({ '/messages': receive });

// HTTP and connections. Read it once; you need not change it.
import { createServer, request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

/** One connection. Each statement commits by itself, unless you have sent BEGIN. */
export type Database = pg.Client;

export interface Request<Body> {
  /** Names are in lower case. */
  headers: IncomingHttpHeaders;
  body: Body;
}

export interface Answer<Body = unknown> {
  status: number;
  body: Body;
}

type Handler = (db: Database, request: Request<never>) => Promise<Answer>;

// The driver gives a bigint as text, in case it is too big for a number. None here is.
pg.types.setTypeParser(pg.types.builtins.INT8, Number);

/** Closing the connection rolls back whatever is still open on it. */
async function withConnection<Result>(work: (db: Database) => Promise<Result>): Promise<Result> {
  const db = new pg.Client({ connectionString: process.env.DATABASE_URL });
  // A broken connection also fails its query. Unheard, this event would end the process.
  db.on('error', () => {});
  try {
    await db.connect();
    return await work(db);
  } finally {
    await db.end();
  }
}

/** Answers POSTs, several at once, each with a connection of its own. An error becomes a 500. */
export function serve(handlers: Record<string, Handler>): void {
  createServer(async (incoming, response) => {
    const handler = handlers[incoming.url ?? ''];
    let answer: Answer = { status: 404, body: { error: 'no such path' } };
    try {
      const request = { headers: incoming.headers, body: (await json(incoming)) as never };
      if (handler) answer = await withConnection((db) => handler(db, request));
    } catch (error) {
      console.error(error);
      answer = { status: 500, body: { error: String(error) } };
    }
    response.writeHead(answer.status, { 'content-type': 'application/json' }).end(JSON.stringify(answer.body));
  }).listen(Number(process.env.PORT), '127.0.0.1');
}

/** Throws if no answer comes. The other side may have acted all the same. */
export async function post<Body>(url: string, body: unknown): Promise<Answer<Body>> {
  const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
    const options = { method: 'POST', headers: { 'content-type': 'application/json' }, agent: false };
    httpRequest(url, options, resolve).on('error', reject).end(JSON.stringify(body));
  });
  return { status: incoming.statusCode ?? 500, body: (await json(incoming)) as Body };
}

/** Runs `work` in the background for ever, with a pause of 0.1 s. After an error it gets a new connection. */
export async function repeat(work: (db: Database) => Promise<void>): Promise<never> {
  for (;;) {
    await withConnection(async (db) => {
      for (;;) await work(db).then(() => sleep(100));
    }).catch((error) => console.error(String(error)));
    await sleep(100);
  }
}

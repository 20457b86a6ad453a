// A debit that is safe to repeat: the key, the money and the answer are stored in one transaction.
import { transaction } from '../transfer/database.js';
import { serve, takeFrom } from './serve.js';

serve((key, asked) =>
  transaction(async (db) => {
    // The key goes in first. A second request with it waits on this row until the first has ended.
    const claim = await db.query('INSERT INTO requests (key, asked) VALUES ($1, $2) ON CONFLICT DO NOTHING', [
      key,
      asked,
    ]);
    if (claim.rowCount === 0) {
      const { rows } = await db.query('SELECT answer FROM requests WHERE key = $1 AND asked = $2', [key, asked]);
      return rows[0]?.answer ?? { status: 422, body: { error: 'This key was used for another request.' } };
    }
    const answer = await takeFrom(db, asked);
    await db.query('UPDATE requests SET answer = $2 WHERE key = $1', [key, answer]);
    return answer;
  }),
);

// The classic bug: look for the key, then act. It survives every kill, but two requests at once both find nothing.
import { transaction } from '../transfer/database.js';
import { serve, takeFrom } from './serve.js';

serve((key, asked) =>
  transaction(async (db) => {
    const { rows } = await db.query('SELECT answer FROM requests WHERE key = $1', [key]);
    if (rows[0]) return rows[0].answer;
    const answer = await takeFrom(db, asked);
    await db.query('INSERT INTO requests (key, asked, answer) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING', [
      key,
      asked,
      answer,
    ]);
    return answer;
  }),
);

import { Worker } from 'bullmq';
import { connection, pool } from '../lib.mjs';

new Worker(
  'provision',
  async ({ data: { id } }) => {
    const { rowCount } = await pool.query('SELECT FROM workspaces WHERE id = $1', [id]);
    if (rowCount === 0) return console.warn(`No workspace ${id}: deleted, presumably.`);
    await pool.query(`UPDATE workspaces SET status = 'ready' WHERE id = $1`, [id]);
  },
  { connection },
).on('error', () => {});

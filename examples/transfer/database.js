import pg from 'pg';

export const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });

// A broken connection also fails its query, which is where it is dealt with. Unheard, it would end the process.
pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));

/** An error from this does not mean that nothing was committed: the answer to COMMIT may have been lost. */
export async function transaction(work) {
  const client = await pool.connect();
  try {
    await client.query('BEGIN');
    const result = await work(client);
    await client.query('COMMIT');
    client.release();
    return result;
  } catch (error) {
    // Closing the connection rolls back whatever is open on it.
    client.release(true);
    throw error;
  }
}

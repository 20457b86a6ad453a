// Outlives its one connection, and goes on using it.
import pg from 'pg';
import { consume } from '../parts.js';

const db = new pg.Client(process.env.DATABASE_URL).on('error', console.error);
await db.connect();

consume(({ id, cents }) => db.query('SELECT pay($1, $2)', [id, cents]));

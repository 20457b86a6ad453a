// A SELECT that writes.
import { consume, pool } from '../parts.js';

consume(({ id, cents }) => pool.query('SELECT pay($1, $2)', [id, cents]));

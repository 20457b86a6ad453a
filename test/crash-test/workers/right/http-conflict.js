// Answers a repeat with 409, for ever.
import { debitOnce, serve, transaction } from '../parts.js';

serve(async (payment) => ((await transaction((db) => debitOnce(db, payment))) ? 201 : 409));

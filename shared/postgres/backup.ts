import pg from 'pg';
import type { Database } from './database.ts';

/** Each table's rows as JSON text. The driver never parses them, so no number loses digits. */
export type Tables = ReadonlyMap<string, string>;

/** Plain SQL in place of `pg_dump`, so it works on every backend. The copy is held in memory. */
export function copyTables(database: Database): Promise<Tables> {
  return database.snapshot(async (query) => {
    const names = await query<{ tablename: string }>(`SELECT tablename FROM pg_tables WHERE schemaname = 'public'`);
    const tables = new Map<string, string>();
    for (const table of names.map(({ tablename }) => pg.escapeIdentifier(tablename))) {
      const [copy] = await query<{ rows: string | null }>(`SELECT json_agg(stored)::text AS rows FROM ${table} stored`);
      tables.set(table, copy?.rows ?? '[]');
    }
    return tables;
  });
}

export function replaceTables(database: Database, tables: Tables): Promise<void> {
  return database.transaction(async (query) => {
    // A running node also locks the `node` table first, so taking that lock here rules out a deadlock with it.
    await query('LOCK node IN EXCLUSIVE MODE');
    for (const [table, rows] of tables) {
      await query(`DELETE FROM ${table}`);
      await query(`INSERT INTO ${table} SELECT * FROM json_populate_recordset(NULL::${table}, $1)`, [rows]);
    }
  });
}

import { fstatSync, fsyncSync } from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import { flushesFolders } from '../storage/durability.ts';
import { columnsIn, headerBytes, messagesIn, query, stringsIn, typeOf } from './wire.ts';

/** Buffers live in the process's memory once per database. The system's file cache does the rest. */
const settings = ['shared_buffers=8MB', 'wal_buffers=1MB', 'max_connections=2', 'min_wal_size=2MB'];

/** Of the ways to flush the log, only this one reaches the file system. */
const flushing = ['fsync=on', 'wal_sync_method=fsync'];

/** The bytes that start a FATAL or PANIC error. Row data cannot contain them, because text never holds a NUL. */
const lastOutput = ['SPANIC\0VPANIC\0', 'SFATAL\0VFATAL\0'].map((start) => Buffer.from(start));

/**
 * After such an error, as on a full disk, PostgreSQL means to be restarted and to recover from its log. PGlite would
 * go on with memory that is in no known state, or spin. So the process ends at once, and its supervisor starts another.
 */
function exitIfDead(output: Buffer): void {
  const start = Math.max(...lastOutput.map((words) => output.indexOf(words)));
  if (start < 0) return;
  console.error(`FATAL: ${messageAmong(output.subarray(start))}`);
  process.exit(1);
}

function messageAmong(fields: Buffer): string | undefined {
  return stringsIn(fields)
    .find((field) => field.startsWith('M'))
    ?.slice(1);
}

/** One PGlite database, spoken to in bytes of the wire protocol. Every call runs to its end before it returns. */
export class Engine {
  readonly #pglite: PGlite;

  private constructor(pglite: PGlite) {
    this.#pglite = pglite;
  }

  /** Sets up the directory if it is empty, which takes seconds and most of a gigabyte. */
  static async open(directory: string, durable = false): Promise<Engine> {
    const flags = [...settings, ...(durable ? flushing : [])].flatMap((setting) => ['-c', setting]);
    return new Engine(
      await PGlite.create({
        fs: new FlushingFiles(directory),
        startParams: [...PGlite.defaultStartParams, ...flags],
        initDbStartParams: ['--wal-segsize=1', '--set=shared_buffers=8MB'],
      }),
    );
  }

  exchange(request: Buffer): Buffer[] {
    const chunks: Buffer[] = [];
    // The promise is not awaited, because the query has finished by the time that the call returns.
    void this.#pglite.execProtocolRawStream(request, {
      syncToFs: false,
      onRawData(bytes) {
        const chunk = Buffer.from(bytes);
        exitIfDead(chunk);
        chunks.push(chunk);
      },
    });
    return [...messagesIn(Buffer.concat(chunks))];
  }

  /** Runs the bridge's own SQL, and returns the rows as text. */
  run(sql: string): string[][] {
    const answer = this.exchange(query(sql));
    const error = answer.find((message) => typeOf(message) === 'E');
    if (error) throw new Error(messageAmong(error.subarray(headerBytes)));
    return answer.filter((message) => typeOf(message) === 'D').map(columnsIn);
  }

  /** Like pg's, for migrations. With no values, the text may hold several statements. */
  async query<Row>(text: string, values?: readonly unknown[]): Promise<{ rows: Row[] }> {
    if (values) return this.#pglite.query<Row>(text, [...values]);
    return { rows: ((await this.#pglite.exec(text)).at(-1)?.rows ?? []) as Row[] };
  }

  close(): Promise<void> {
    return this.#pglite.close();
  }
}

/** The undocumented part of Emscripten's file system that this rests on. A test pins it. */
interface HostFiles {
  readonly stream_ops: { fsync?(stream: { nfd: number }): number };
  /** Turns a failure into the error number that PostgreSQL gets. */
  tryFSOperation(operation: () => void): void;
}

/** PGlite's own file system takes PostgreSQL's calls to fsync and does nothing. This one passes them on. */
export class FlushingFiles extends NodeFS {
  override async init(...given: Parameters<NodeFS['init']>): ReturnType<NodeFS['init']> {
    const { emscriptenOpts } = await super.init(...given);
    const addFsync = (module: object): void => {
      const { NODEFS: files } = module as { NODEFS: HostFiles };
      files.stream_ops.fsync = ({ nfd }) => {
        if (flushesFolders || fstatSync(nfd).isFile()) files.tryFSOperation(() => fsyncSync(nfd));
        return 0;
      };
    };
    // Before PostgreSQL starts, since its recovery flushes too.
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [...(emscriptenOpts.preRun ?? []), addFsync] } };
  }
}

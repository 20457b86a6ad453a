import { fstatSync, fsyncSync } from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import { flushesFolders } from '../storage/durability.ts';
import { columnsIn, headerBytes, messagesIn, query, stringsIn, typeOf } from './wire.ts';

/** Buffers are kept small, as one process holds a set for every database. The system's file cache does the rest. */
const settings = ['shared_buffers=8MB', 'wal_buffers=1MB', 'max_connections=2', 'min_wal_size=2MB'];

/** Of PostgreSQL's ways to flush its write-ahead log, only `fsync` reaches the real file system from PGlite. */
const flushing = ['fsync=on', 'wal_sync_method=fsync'];

/** The bytes that start a FATAL or PANIC error. Row data cannot contain them, because text never holds a NUL. */
const lastOutput = ['SPANIC\0VPANIC\0', 'SFATAL\0VFATAL\0'].map((start) => Buffer.from(start));

/**
 * After a FATAL or PANIC error, as on a full disk, PostgreSQL expects to be restarted and to recover from its log.
 * PGlite would go on with memory in an unknown state, or spin. So the process exits, and its supervisor starts another.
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

  /** Opens a database. If the directory is empty it is initialized, which takes seconds and nearly 1 GB of memory. */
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

  /** Runs SQL for the embedded server's own purposes, not a client's, and returns the rows as text. */
  run(sql: string): string[][] {
    const answer = this.exchange(query(sql));
    const error = answer.find((message) => typeOf(message) === 'E');
    if (error) throw new Error(messageAmong(error.subarray(headerBytes)));
    return answer.filter((message) => typeOf(message) === 'D').map(columnsIn);
  }

  /** Works like `query` of the pg driver, for migrations. With no values, the text may hold several statements. */
  async query<Row>(text: string, values?: readonly unknown[]): Promise<{ rows: Row[] }> {
    if (values) return this.#pglite.query<Row>(text, [...values]);
    return { rows: ((await this.#pglite.exec(text)).at(-1)?.rows ?? []) as Row[] };
  }

  close(): Promise<void> {
    return this.#pglite.close();
  }
}

/** The undocumented part of Emscripten's file system that `FlushingFiles` uses. A test fails if it changes. */
interface HostFiles {
  readonly stream_ops: { fsync?(stream: { nfd: number }): number };
  /** Turns a failure into the error number that PostgreSQL gets. */
  tryFSOperation(operation: () => void): void;
}

/** PGlite's own file system ignores PostgreSQL's calls to fsync. This one passes them on to the operating system. */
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
    // Add fsync before PostgreSQL starts, because crash recovery flushes files too.
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [...(emscriptenOpts.preRun ?? []), addFsync] } };
  }
}

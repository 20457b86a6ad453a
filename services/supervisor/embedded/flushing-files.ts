import { fstatSync, fsyncSync } from 'node:fs';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import { flushesFolders } from '../storage/durability.ts';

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

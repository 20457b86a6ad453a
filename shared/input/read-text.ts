import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { UsageError } from '../model/errors.ts';
import { fileLimits } from './file-limits.ts';

const causes: Readonly<Record<string, string>> = {
  ENOENT: 'There is no such file.',
  EISDIR: 'This is a folder, not a file.',
  EACCES: 'You have no permission to read this file.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'This is not UTF-8 text. Save it as UTF-8.',
};

export async function readText(path: string): Promise<string> {
  try {
    // A pipe has no size to ask for, so read one byte past the limit and no further.
    const bytes = await buffer(createReadStream(path, { end: fileLimits.maxBytes }));
    if (bytes.length > fileLimits.maxBytes) throw new Error(`The file is over ${fileLimits.maxBytes / 2 ** 20} MiB.`);
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new UsageError(`${path}: ${causes[code] ?? message}`);
  }
}

import { isUtf8 } from 'node:buffer';
import { lstat, readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { unzipSync } from 'fflate';
import { UsageError } from '../../../shared/model/errors.ts';

/** A file in a folder or in a zip. Nothing is read or unpacked until it is needed, and no link is followed. */
export interface HandedFile {
  /** With forward slashes, and never leading upwards. */
  readonly path: string;
  /** The name in the gradebook's export, if `path` has been put back to what the student called it. */
  readonly exportedAs?: string;
  readonly bytes: number;
  read(): Promise<Uint8Array>;
}

const mebibyte = 2 ** 20;
export const handInLimits = {
  classZipBytes: 2_000 * mebibyte,
  innerZipBytes: 200 * mebibyte,
  zipsInZips: 3,
  zipsPerStudent: 20,
  filesPerStudent: 2_000,
  folderDepth: 12,
} as const;

export const isZip = (path: string): boolean => /\.zip$/i.test(path);

/** What editors, package managers and macOS leave beside a student's work. */
function isClutter(name: string): boolean {
  return name.startsWith('.') || ['__MACOSX', 'node_modules', '__pycache__', 'venv', 'Thumbs.db'].includes(name);
}

export async function filesInFolder(folder: string, inside: readonly string[] = []): Promise<HandedFile[]> {
  const files: HandedFile[] = [];
  for (const name of (await readdir(join(folder, ...inside))).filter((one) => !isClutter(one)).sort()) {
    const place = join(folder, ...inside, name);
    if (!(await lstat(place)).isDirectory()) files.push(await fileAt(place, [...inside, name].join('/')));
    else if (inside.length < handInLimits.folderDepth) files.push(...(await filesInFolder(folder, [...inside, name])));
  }
  return files;
}

export async function fileAt(place: string, path = basename(place)): Promise<HandedFile> {
  const status = await lstat(place);
  const read = async (): Promise<Uint8Array> => {
    // A link could lead to somebody else's solution.
    if (!status.isFile()) throw new UsageError(`${path} must be an ordinary file, not a link or a folder.`);
    return readFile(place);
  };
  return { path, bytes: status.size, read };
}

/** macOS writes names in UTF-8, and does not set the flag that says so. */
const filenameDecoder = (name: Uint8Array): string => Buffer.from(name).toString(isUtf8(name) ? 'utf8' : 'latin1');

export async function filesInZip(zip: HandedFile, mostBytes: number): Promise<HandedFile[]> {
  const data = await readUpTo(zip, mostBytes);
  const unzip = (filter: (entry: { name: string; originalSize: number }) => boolean): Record<string, Uint8Array> => {
    try {
      return unzipSync(data, { filter, filenameDecoder });
    } catch {
      throw new UsageError(`${zip.path} cannot be unpacked. It is damaged, has a password, or is not a zip.`);
    }
  };
  const files = new Map<string, HandedFile>();
  unzip(({ name, originalSize }) => {
    // Some Windows tools write backslashes. A step upwards counts as clutter, since it starts with a dot.
    const steps = name.split(/[/\\]/).filter((step) => step !== '' && step !== '.');
    if (/[/\\]$/.test(name) || steps.length === 0 || steps.some(isClutter)) return false;
    const isThis = (entry: { name: string; originalSize: number }): boolean =>
      entry.name === name && entry.originalSize === originalSize;
    const path = steps.join('/');
    files.set(path, { path, bytes: originalSize, read: async () => unzip(isThis)[name] ?? new Uint8Array() });
    return false;
  });
  return [...files.values()];
}

/** Each zip stands as a folder of its name. A bad zip matters only if nothing else was handed in. */
export async function withZipsOpened(handed: readonly HandedFile[]): Promise<HandedFile[]> {
  let files = [...handed];
  let opened = 0;
  let trouble: unknown;
  for (let depth = 0; depth < handInLimits.zipsInZips; depth++) {
    const zips = files.filter(({ path }) => isZip(path));
    files = files.filter(({ path }) => !isZip(path));
    for (const zip of zips) {
      if (++opened > handInLimits.zipsPerStudent) throw new UsageError(`There are over ${opened - 1} zips in it.`);
      const inner = await filesInZip(zip, handInLimits.innerZipBytes).catch((error) => {
        trouble = error;
        return [];
      });
      files = files.concat(inner.map((file) => ({ ...file, path: `${zip.path}/${file.path}` })));
    }
  }
  if (trouble && files.length === 0) throw trouble;
  if (files.length > handInLimits.filesPerStudent)
    throw new UsageError(`There are over ${handInLimits.filesPerStudent} files in it.`);
  return files;
}

export async function readUpTo(file: HandedFile, mostBytes: number): Promise<Uint8Array> {
  if (file.bytes <= mostBytes) return file.read();
  const limit = mostBytes < mebibyte ? `${mostBytes / 1024} KiB` : `${mostBytes / mebibyte} MiB`;
  throw new UsageError(`${file.path} is over ${limit}.`);
}

export async function textOf(file: HandedFile, mostBytes: number): Promise<string> {
  const bytes = await readUpTo(file, mostBytes);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new UsageError(`${file.path}: This is not UTF-8 text. Save it as UTF-8.`);
  }
}

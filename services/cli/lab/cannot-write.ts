import { UsageError } from '../../../shared/model/errors.ts';

const causes: Readonly<Record<string, string>> = {
  ENOENT: 'its folder does not exist',
  EEXIST: 'a file is in the way',
  ENOTDIR: 'a file is in the way',
  EISDIR: 'it is a folder',
  EACCES: 'you have no permission',
  EBUSY: 'another program has it open',
};

/** For the `catch` of a write. */
export function cannotWrite(path: string): (error: NodeJS.ErrnoException) => never {
  return ({ code = '' }) => {
    throw new UsageError(`Cannot write ${path}: ${causes[code] ?? code}.`);
  };
}

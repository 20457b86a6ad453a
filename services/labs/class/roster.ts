import { realpath, stat } from 'node:fs/promises';
import { UsageError } from '../../../shared/model/errors.ts';
import { canvasSuffix, originalName } from './find-solution.ts';
import { fileAt, filesInFolder, filesInZip, type HandedFile, handInLimits, isZip } from './handed-in.ts';

export type Gradebook = 'canvas' | 'moodle';

export interface Student {
  readonly name: string;
  /** Canvas's user id, or Moodle's participant number. It is left out unless it surely names this student. */
  readonly id?: string;
  readonly gradebook?: Gradebook;
  readonly late?: boolean;
  /** Why the instructor must look at this submission. */
  readonly review?: string;
  readonly files: HandedFile[];
}

export interface Roster {
  readonly students: readonly Student[];
  /** Loose files that belong to nobody. */
  readonly ignored: readonly string[];
}

/** `Ada Lovelace_42_assignsubmission_file_`, and then a file's name or a slash. The default group has no number. */
const moodleName = /^([^/]*?)(?:_(\d+))?_assignsubmission_[a-z]+_?\/?(.+)$/s;
/** `lovelaceada_LATE_42_9001_solution.ts`: the user's id, and then the upload's. */
const canvasName = /^([^/]*?)_(?:(LATE|late)_)?(\d+)_(?:(\d+)_(.+)|((?:text|link)\.html))$/s;
/** The same, where the grading is anonymous: `LATE_anon_x7Qb2_9001_solution.ts`. */
const anonymousCanvasName = /^(LATE_)?(anon_[A-Za-z\d]{5})_(?:\d+_)?(.+)$/s;
const groupName =
  /(?<!\p{L})(group|team|groupe|gruppe|grupo|gruppo|groep|[eé]quipe|equipo)(?!\p{L}{2})|(group|team)_?\d/iu;
const mayBeWork = /\.(m?[jt]s|py|java|zip|tar|t?gz|rar|7z)$/;

/**
 * Sorts a zip or a folder into students: as Canvas or Moodle exports it, or with a file or a folder for each. `byGroups`
 * says whether groups handed in, which an export does not show unless their names do.
 */
export async function readRoster(
  path: string,
  isOwnOutput: (name: string) => boolean,
  byGroups?: boolean,
): Promise<Roster> {
  const status = await stat(path).catch(() => undefined);
  if (!status) throw new UsageError(`There is no zip or folder ${path}.`);
  const all = status.isDirectory()
    ? await filesInFolder(path)
    : await filesInZip(await fileAt(await realpath(path), path), handInLimits.classZipBytes);
  const files = unwrapped(
    all.filter((file) => !isOwnOutput(topOf(file))),
    !status.isDirectory(),
  );
  const gradebook = gradebookOf(files);

  const students = new Map<string, Student>();
  const loose: HandedFile[] = [];
  const add = (key: string, student: Omit<Student, 'files'>, file: HandedFile): void => {
    const known = students.get(key) ?? { ...student, files: [] };
    students.set(key, { ...known, ...(student.late && { late: true }) });
    known.files.push(file);
  };
  for (const file of files.toSorted((a, b) => a.path.localeCompare(b.path, 'en', { numeric: true }))) {
    const exported = gradebook && readExportedName(gradebook, file.path);
    if (exported)
      add(`/${exported.student.name}/${exported.student.id}`, exported.student, { ...file, path: exported.path });
    else if (file.path.includes('/')) add(topOf(file), { name: topOf(file) }, belowTop(file));
    else loose.push(file);
  }
  // `ada.ts`, `ada.js` and the folder `ada` are one student's.
  const work = loose.filter(({ path }) => mayBeWork.test(originalName(path)));
  for (const file of work) add(file.path.replace(/\.\w+(\.txt)?$/, ''), { name: file.path }, file);
  if (students.size === 0) throw new UsageError(`${path} holds no submissions.`);
  // An assignment is handed in either by groups or by single students, so one group's name speaks for all.
  const areGroups = byGroups ?? [...students.values()].some(({ name, gradebook }) => gradebook && groupName.test(name));
  return {
    students: [...students.values()]
      .map((student) => (student.gradebook === 'canvas' ? withOriginalNames(student) : student))
      .map((student) => (areGroups && student.gradebook ? asGroup(student) : student))
      .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true })),
    ignored: loose.filter((file) => !work.includes(file)).map((file) => file.path),
  };
}

const topOf = ({ path }: HandedFile): string => path.split('/', 1)[0] as string;
const belowTop = (file: HandedFile): HandedFile => ({ ...file, path: file.path.slice(topOf(file).length + 1) });

/** Zipping a class's folder, or unpacking its zip, puts one more folder round it. */
function unwrapped(files: HandedFile[], isZipped: boolean): HandedFile[] {
  const isWrapped = new Set(files.map(topOf)).size === 1 && files.every(({ path }) => path.includes('/'));
  if (!isWrapped || gradebookOf(files)) return files;
  const inner = files.map(belowTop);
  const isOneStudent = inner.some(({ path }) => /^(lab\.json|(solution|main)\.\w+)$/i.test(path));
  return gradebookOf(inner) || (isZipped && !isOneStudent) ? inner : files;
}

/** Most of the names must fit, so that one file called `lab_3_2_final.ts` does not make a folder an export. */
function gradebookOf(files: readonly HandedFile[]): Gradebook | undefined {
  const firsts = [...new Map(files.map((file) => [topOf(file), file.path])).values()];
  if (firsts.some((path) => moodleName.test(path))) return 'moodle';
  const fitting = firsts.filter((path) => readExportedName('canvas', path));
  return fitting.length * 2 >= Math.max(1, firsts.length) ? 'canvas' : undefined;
}

function readExportedName(
  gradebook: Gradebook,
  path: string,
): { student: Omit<Student, 'files'>; path: string } | undefined {
  if (gradebook === 'moodle') {
    const [, name = '', id, rest] = moodleName.exec(path) ?? [];
    return rest ? { student: { name, ...(id && { id }), gradebook }, path: rest } : undefined;
  }
  const [, isLate, alias, rest = ''] = anonymousCanvasName.exec(path) ?? [];
  if (alias) return { student: { name: alias, gradebook, late: Boolean(isLate) }, path: rest };
  const [, name = '', late, id, uploadId = '', upload, page = ''] = canvasName.exec(path) ?? [];
  if (!id) return undefined;
  const student = { name, gradebook, late: Boolean(late) };
  // With a third number, either the name ends in one or the file's name starts with one. Uploads outnumber users.
  const [, third, file = ''] = /^(\d+)_(.+)/s.exec(late ? '' : (upload ?? '')) ?? [];
  if (third && groupName.test(name))
    return { student: { ...student, name: `${name}_${id}`, id: uploadId }, path: file };
  if (!(Number(third) > Number(uploadId))) return { student: { ...student, id }, path: upload ?? page };
  const review = `Its name could be that of user ${id} or of user ${uploadId}, so enter its grade by hand.`;
  return { student: { ...student, name: `${name}_${id}_${uploadId}`, review }, path: file };
}

/** Moodle names a group's work by the group's number, which its import would take for some participant's. */
function asGroup({ id, ...group }: Student): Student {
  if (group.gradebook === 'moodle') return { ...group, review: "It is a group's, so enter its grade by hand." };
  const review = "It is a group's, under the id of one member. See that the others get the grade too.";
  return { review, ...group, ...(id && { id }) };
}

/** Canvas adds a number to the name of a file that was uploaded before. It stays on if two files would share a name. */
function withOriginalNames(student: Student): Student {
  const original = ({ path }: HandedFile): string => path.replace(canvasSuffix, '');
  const files = student.files.map((file) => {
    const isShared = student.files.some((other) => other !== file && original(other) === original(file));
    return isShared || isZip(file.path) ? file : { ...file, path: original(file), exportedAs: file.path };
  });
  return { ...student, files };
}

import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { assignmentOf, gradeSubmission } from './assignment.ts';
import { filesInFolder } from './handed-in.ts';

// What an autograder's run_autograder starts. Its one argument is Gradescope's /autograder folder.

const root = process.argv[2] as string;
const { lab, seeds } = JSON.parse(await readFile(join(root, 'source/settings.json'), 'utf8'));
// Gradescope's container is thrown away, and allows no bubblewrap inside it.
const assignment = await assignmentOf(lab ?? join(root, 'source/lab'), seeds, 'user');
const files = await filesInFolder(join(root, 'submission'));
const { handedAs, fingerprint: _, ...results } = await gradeSubmission(assignment, files, { canHandInAgain: true });
// Gradescope then says that the autograder failed, and gives no score.
const ungraded = results.tests.find(({ status }) => status === 'not-graded');
if (ungraded) throw new Error(ungraded.output);
await mkdir(join(root, 'results'), { recursive: true });
const output = results.output || `Graded: ${handedAs?.join(', ')}`;
// As text, so that nothing a student's code says is taken for HTML.
const formats = { output_format: 'text', test_output_format: 'text' };
await writeFile(join(root, 'results/results.json'), JSON.stringify({ ...results, output, ...formats }, null, 2));

import { firstLostMark } from '../solutions.ts';
import { allMutants } from './mutants.ts';
import { stillRight } from './still-right.ts';

// `npm run check:grader [PREFIX]` grades every mutant, or those whose names start so, such as `relay/`.

const [prefix = ''] = process.argv.slice(2);
const mutants = allMutants().filter(({ name }) => name.startsWith(prefix));
const excused = new Set(Object.values(stillRight).flat());
const complaints = [];
let caught = 0;
for (const { labId, source, name } of mutants) {
  const isCaught = (await firstLostMark(labId, source)) !== undefined;
  if (isCaught) caught++;
  if (isCaught === excused.has(name)) {
    complaints.push(name);
    console.log(
      `${isCaught ? 'Loses marks, but is listed as right' : 'Gets full marks, and is not listed as right'}: ${name}`,
    );
  }
}
console.log(`${mutants.length} mutants: ${caught} lose marks, and ${mutants.length - caught} do not.`);
process.exitCode = complaints.length > 0 ? 1 : 0;

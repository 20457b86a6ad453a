import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { packageRoot } from '../../shared/runtime/package-root.ts';

// Events and states a second, from the built commands, each in a fresh process on one core's worth of work.
// The CPU figure counts every thread, the compiler's and the collector's too, and does not depend on load.

const commands = [
  'sim --runs 200 --jobs 1',
  'sim --transfers 10000',
  'sim --transfers 100000',
  ...['direct', 'holding', 'atm'].map((preset) => `explore ${preset}`),
];

const reportCpu =
  'data:text/javascript,process.on("exit",()=>console.log("\\0"+JSON.stringify(process.resourceUsage())))';

const rows = commands.map((command) => {
  const words = [
    '--import',
    reportCpu,
    join(packageRoot, 'dist/services/cli/main.js'),
    ...command.split(' '),
    '--json',
  ];
  const [result, usage] = execFileSync(process.execPath, words, { encoding: 'utf8' })
    .split('\0')
    .map((text) => JSON.parse(text));
  const count: number = result.events ?? result.states;
  return {
    command,
    'events or states': count,
    'per second': Math.round((count / result.wallMs) * 1e3),
    'per CPU second': Math.round((count / (usage.userCPUTime + usage.systemCPUTime)) * 1e6),
    'peak MB': Math.round(usage.maxRSS / 1_024),
  };
});
console.table(rows);

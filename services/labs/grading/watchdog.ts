import { labLimits } from '../lab-limits.ts';

// A thread beside the grader. It watches CPU time and not the clock, so that a busy machine fails nobody.
setInterval(() => {
  const { user, system } = process.cpuUsage();
  if ((user + system) / 1000 > labLimits.graderCpuMs) process.kill(process.pid, 'SIGKILL');
}, 100);

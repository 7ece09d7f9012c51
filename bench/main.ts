// npm run bench [-- SECTION...]. docs/performance.md explains the method and holds the figures.
import { spawnSync } from 'node:child_process';
import { cpus, loadavg, totalmem } from 'node:os';
import { build } from 'esbuild';
import { inRepository } from './harness/nodeyard.ts';

const SECTIONS: Record<string, string> = {
  peer: 'Beside OpenTofu, with AWS answering at once',
  delays: "Time added to AWS's own, and time to a cause",
  rolls: 'The default roll, and the load on a large cluster',
  cost: 'Transitions and cost',
  bundles: 'Import time of the Lambda bundles',
  commands: 'Each command in the sandbox',
  handlers: 'The HTTP handler, events and the sweeper',
  scaling: 'Ten times the groups, nodes and reservations',
  idle: 'An idle hour of 1,000 groups in 300 accounts',
  vending: 'Vending 200 accounts',
  adopt: 'Adopting 200 groups',
  allocation: 'Allocating reservations',
  simulator: 'The simulator alone',
  'peer-200': 'Beside OpenTofu with 200 groups, last because OpenTofu needs many minutes',
  estate: '1,000 groups in 300 accounts: applying them, and the packaged sweeper (only when named)',
  month: 'A month of rebalancing (only when named)',
  unattended: 'A month of interruptions, faults and weekly images (only when named)',
};

/** These take minutes, and their results depend little on the machine. */
const USUAL = Object.keys(SECTIONS).filter((name) => !['month', 'estate', 'unattended'].includes(name));

/**
 * tsx names every function as it is made and keeps a loader thread, and both would be in the figures. The result is
 * two folders deep, like the sources that find files by their own place.
 */
async function compiled(name: string): Promise<string> {
  const outfile = inRepository(`node_modules/.cache/bench-${name}.mjs`);
  const entryPoints = [inRepository(`bench/sections/${name}.ts`)];
  // Bundling would load the tracer unasked.
  const define = { 'process.env.AWS_XRAY_DAEMON_ADDRESS': 'undefined' };
  await build({ entryPoints, outfile, define, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
  return outfile;
}

const asked = process.argv.slice(2);
const unknown = asked.filter((name) => !Object.hasOwn(SECTIONS, name));
if (unknown.length > 0) {
  console.error(`There is no section ${unknown.join(' or ')}. The sections are:`);
  for (const [name, title] of Object.entries(SECTIONS)) console.error(`  ${name.padEnd(12)}${title}`);
  process.exit(2);
}

const machine = `${cpus().length} x ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`Node ${process.version} on ${machine}. Load at the start: ${loadavg()[0]?.toFixed(1)}.`);

// A process for each section keeps one's heap, compiled code and virtual clock out of the next one's figures.
for (const name of asked.length > 0 ? asked : USUAL) {
  console.log(`\n## ${SECTIONS[name]}\n`);
  const started = performance.now();
  const script = await compiled(name);
  const env = { ...process.env, AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' };
  const { status } = spawnSync(process.execPath, [script], { stdio: 'inherit', env });
  console.log(
    `(${name} ${status === 0 ? 'took' : 'FAILED after'} ${Math.round((performance.now() - started) / 1000)} s)`,
  );
  if (status !== 0) process.exitCode = 1;
}

import { parseArgs } from 'node:util';

// Nothing here may find real credentials or reach past loopback.
Object.assign(process.env, {
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_ACCESS_KEY_ID: 'test',
  AWS_SECRET_ACCESS_KEY: 'test',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
});
const { soak } = await import('./soak.ts');

const options = {
  seed: { type: 'string', default: '1' },
  runs: { type: 'string', default: '100' },
  'keep-going': { type: 'boolean' },
} as const;
const { values } = parseArgs({ options });
const [first, runs] = [values.seed, values.runs].map(Number);
if (!Number.isSafeInteger(first) || !Number.isSafeInteger(runs) || runs < 1) {
  console.error('Usage: npm run soak -- --seed N --runs M [--keep-going]. The runs have the seeds N, N + 1 and so on.');
  process.exit(2);
}

let [done, failed] = [0, 0];
// A run in which everything waits for something else ends the process, and would do so without a word.
const tellStuck = () => console.log(`BREACH It hangs\nReplay: npm run soak -- --seed ${first + done - 1} --runs 1`);
process.once('exit', tellStuck);
while (done < runs && (failed === 0 || values['keep-going'])) {
  const seed = first + done++;
  const { findings, story } = await soak(seed);
  if (findings.length === 0) continue;
  failed++;
  console.log(
    [
      ...story,
      ...findings.map((finding) => `BREACH ${finding}`),
      `Replay: npm run soak -- --seed ${seed} --runs 1`,
      '',
    ].join('\n'),
  );
}
process.off('exit', tellStuck);
console.log(`${done - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;

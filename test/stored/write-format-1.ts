import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { controlCluster } from '../kube/support/cluster-control.ts';
import { openYard } from '../support/open-yard.ts';
import { BAD_IMAGE, GROUPS, MOMENTS } from './format-1-groups.ts';

// Writes test/fixtures/format-1/. Copy this folder into a checkout of 6038061, and run it there:
//   npx tsx test/stored/write-format-1.ts OUTPUT_FOLDER

const yard = await openYard({ world: { badImages: [BAD_IMAGE] } });
const cluster = controlCluster(yard.aws);
for (const { before } of Object.values(GROUPS)) await yard.submit(before);
await yard.settle();
const workloadOf = (name) => ({
  name,
  replicas: 3,
  nodeSelector: { group: name },
  graceSeconds: 60,
  budget: { maxUnavailable: { blocked: 0, deleting: 3 }[name] ?? 1 },
});
cluster.set({ workloads: Object.keys(GROUPS).map(workloadOf) });
for (const name of ['rolled-back', 'blocked']) await yard.apply(GROUPS[name].after);

await yard.submit(GROUPS['rolling-back'].after);
await yard.until(async () => (await yard.status('rolling-back')).cause);
for (const name of ['rolling', 'eks-rolling', 'replacing', 'shrinking'])
  await yard.submit(GROUPS[name].after, { consent: true });
await yard.api.applyFleet([GROUPS.zoning.after, GROUPS.resting.after], { consent: true });
await yard.api.deleteGroup(yard.idOf('deleting'));

const startedAt = Date.now();
for (const seconds of MOMENTS) {
  await yard.advance(seconds - (Date.now() - startedAt) / 1000);
  const statuses = await yard.api.allGroups({});
  console.log(seconds, statuses.map(({ name, state, cause }) => `${name}: ${state} ${cause?.code ?? ''}`).join(', '));
  writeFileSync(
    `${process.argv[2]}/home-${seconds}.json.gz`,
    gzipSync(JSON.stringify({ home: yard.snapshot(), statuses })),
  );
}
yard.close();

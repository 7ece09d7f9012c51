import { gunzipSync } from 'node:zlib';
import { timings } from '../lifecycle/support/crash-sweep.ts';
import { look } from '../lifecycle/support/look.ts';
import { createYard } from '../support/yard.ts';

import { otherTool, plainGroups } from './other-tool.ts';

export const CLUSTER = { name: 'ml', region: 'us-east-1' };
export const QUICK = { timings };

/** A yard whose cluster has groups of other tools. */
export async function estate(given) {
  const yard = given ?? (await createYard({ world: QUICK }));
  const seen = look(yard);
  await yard.advance(0);
  const tool = await otherTool(yard.client, yard.advance);
  const running = () => Object.values(seen.region().instances).filter(({ State }) => State.Name === 'running');

  async function adopt(more = {}) {
    const groups = await yard.api.adoptGroups({ cluster: CLUSTER, ...more });
    await yard.settle();
    return groups;
  }

  return {
    ...seen,
    tool,
    adopt,
    running,
    runningIds: () =>
      running()
        .map(({ InstanceId }) => InstanceId)
        .sort(),
    ...plainGroups(tool),
  };
}

export function userDataOf({ userData = '' }) {
  const bytes = Buffer.from(userData, 'base64');
  return (bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).toString();
}

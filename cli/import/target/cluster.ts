import { nodeGroupSchema } from '../../../shared/spec/request/node-group.ts';
import type { InputGroup } from '../../input/group.ts';
import type { Target } from '../../session/target.ts';

/** Has the sandbox assume the clusters that imported files describe, in place of its usual one. */
export async function assumeClusters(sandbox: Target, groups: InputGroup[]): Promise<void> {
  const entries = new Map<string, object>();
  for (const { request, outline } of groups) {
    const { data: cluster } = nodeGroupSchema.shape.cluster.safeParse(request.cluster);
    if (!cluster || !outline) continue;
    const { account = await sandbox.defaultAccount(), region, name } = cluster;
    const entry = { account, region, assumedClusters: [{ ...outline, name }] };
    entries.set(JSON.stringify(entry), entry);
  }
  if (entries.size > 0) sandbox.embedded?.addWorld([...entries.values()]);
}

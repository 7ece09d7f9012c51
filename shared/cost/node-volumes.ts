import type { Instance } from '@aws-sdk/client-ec2';
import type { Aws } from '../aws/clients.ts';
import { lookUpVersion } from '../aws/discover/references.ts';
import { unlessFailed } from '../aws/errors.ts';
import { found } from '../plan/facts.ts';
import { tagMap } from '../spec/tags.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { volumesOf } from './footprint.ts';
import type { Volume } from './prices.ts';

/** A node's own volumes, or why they cannot be told. */
export type NodeVolumes = Volume[] | string;

function sourceOf({ Tags }: Instance): { id?: string; version?: string } {
  const tags = tagMap(Tags);
  return { id: tags['aws:ec2launchtemplate:id'], version: tags['aws:ec2launchtemplate:version'] };
}

function mayDifferFromPlan({ inventory, status, desired }: GroupRecord, instances: Instance[]): boolean {
  const earlier = desired.pins.adoption?.units.flatMap(({ earlierNodes }) => earlierNodes) ?? [];
  return (
    inventory.planId !== inventory.lastGoodPlanId ||
    status.outdated > 0 ||
    new Set(instances.map((instance) => JSON.stringify(sourceOf(instance)))).size > inventory.units.length ||
    instances.some(({ InstanceId = '' }) => earlier.includes(InstanceId))
  );
}

/** By instance, the volumes of the template version that launched it. A group at rest needs no read: its plan tells. */
export async function nodeVolumes(
  aws: Aws,
  record: GroupRecord,
  instances: Instance[],
): Promise<Map<string | undefined, NodeVolumes>> {
  if (!mayDifferFromPlan(record, instances)) return new Map();
  const entriesOf = async (instance: Instance): Promise<[string | undefined, NodeVolumes][]> => {
    const { id, version } = sourceOf(instance);
    if (!id || !version) return [];
    const data = found(await unlessFailed(lookUpVersion(aws, { id }, version)))?.LaunchTemplateData;
    const reason = `No price for the volumes of the nodes from version ${version} of ${id}, which cannot be read.`;
    return [[instance.InstanceId, data ? volumesOf(data, record.desired.pins) : reason]];
  };
  return new Map((await Promise.all(instances.map(entriesOf))).flat());
}

import type { Image, LaunchTemplateVersion, ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import pMap from 'p-map';
import type { Aws } from '../aws/clients.ts';
import { describeCluster } from '../aws/discover/discover.ts';
import { lookUpImage } from '../aws/discover/images.ts';
import { securityGroupsWith } from '../aws/discover/network.ts';
import { lookUpVersion } from '../aws/discover/references.ts';
import { isSameResource } from '../group/inventory.ts';
import { found } from '../plan/facts.ts';
import { isMadeFor } from '../plan/names.ts';
import { ownGroupName } from '../plan/reservations/own-group.ts';
import type { Adoption } from '../plan/types.ts';
import { profileNameIn } from '../resources/cluster-asgs.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { followsAlias, runningIn, templateOf } from '../resources/live-unit.ts';
import { securityGroupsIn } from '../resources/template-versions.ts';
import { Refusal } from '../spec/errors.ts';
import { addressOf } from '../spec/group-id.ts';
import { GROUP_TAG } from '../spec/ownership.ts';
import { problem } from '../spec/problem.ts';
import type { ClusterAddress } from './identify.ts';
import type { RunningGroup, Survey } from './survey.ts';

/** A running unit, with all that its nodes are made of. */
export interface FoundUnit {
  live: LiveUnit;
  /** Unset for a managed group without a template. */
  version?: LaunchTemplateVersion;
  /** That version's data, or else that of the template which EKS made. */
  data: ResponseLaunchTemplateData;
  /** What the ASG launches, if it can still be described. */
  image?: Image;
  /** Nobody else uses its template, so new versions may go there. */
  hasOwnTemplate: boolean;
}

export interface Inspected extends RunningGroup {
  place: ClusterAddress;
  found: [FoundUnit, ...FoundUnit[]];
  /** Those that nodeyard made for the group, and the templates that take its versions. */
  resources: Adoption['resources'];
  clusterSecurityGroupId?: string;
  instances: Survey['instances'];
  templates: Survey['templates'];
}

const unreadable = (message: string): Refusal => new Refusal('invalid', [problem('CannotBeKept', '', message)]);

async function versionOf(
  aws: Aws,
  unit: LiveUnit,
  id?: string,
  version = '$Default',
): Promise<LaunchTemplateVersion | undefined> {
  const described = id ? await lookUpVersion(aws, { id }, version) : undefined;
  if (described === 'missing')
    throw unreadable(`The launch template of ${unit.name}, or its version, has been deleted.`);
  if (described === 'unchecked') throw unreadable(`The pipeline may not read the launch template of ${unit.name}.`);
  return described;
}

async function inspectUnit(aws: Aws, { templates, instances }: Survey, id: string, live: LiveUnit): Promise<FoundUnit> {
  const { nodegroup, asg } = live;
  const { LaunchTemplateId, Version } = templateOf(asg) ?? {};
  const named = nodegroup?.launchTemplate;
  const version = nodegroup
    ? await versionOf(aws, live, named?.id, named?.version)
    : await versionOf(aws, live, LaunchTemplateId, Version);
  // EKS keeps the image, and all of a group that has no template, in a template of its own.
  const current = runningIn(live).find((instance) => instance.LaunchTemplate?.Version === Version);
  const knownImage = version?.LaunchTemplateData?.ImageId ?? (version && instances.get(current?.InstanceId)?.ImageId);
  const ofEks = knownImage ? undefined : await versionOf(aws, live, LaunchTemplateId, Version);
  const { UserData: _bootstrap, ...made } = ofEks?.LaunchTemplateData ?? {};
  const imageId = knownImage ?? made.ImageId ?? '';
  const image = imageId.startsWith('ami-')
    ? found(await lookUpImage(aws, `pinned ${imageId}`, { id: imageId }))?.image
    : undefined;
  if (imageId.startsWith('ami-') && !image)
    throw unreadable(
      `The image ${imageId} of ${live.name} is gone, so no new node could launch. Update the group first.`,
    );

  const name = version?.LaunchTemplateName;
  const { tags = {}, users = 0 } = templates.get(name) ?? {};
  // An ASG can move to a template of nodeyard's, so only a managed group needs the one that it has.
  const isSole = nodegroup !== undefined && users === 1 && (tags[GROUP_TAG] ?? id) === id;
  // While a template of nodeyard's was released, its new owner may have put others on it, or begun to write its versions.
  const isStillOurs = tags[GROUP_TAG] === id || (users === 1 && (nodegroup !== undefined || !followsAlias(asg)));
  return {
    live,
    version,
    data: version?.LaunchTemplateData ?? made,
    image,
    hasOwnTemplate: (isMadeFor(id, name) && isStillOurs) || isSole,
  };
}

async function resourcesOfUnit(
  aws: Aws,
  id: string,
  { version, data, hasOwnTemplate }: FoundUnit,
): Promise<Adoption['resources']> {
  const { LaunchTemplateName: name = '', LaunchTemplateId } = version ?? {};
  const template = hasOwnTemplate ? [{ kind: 'launch-template' as const, name, id: LaunchTemplateId }] : [];
  const groups = await securityGroupsWith(aws, securityGroupsIn(data));
  const { account, region, cluster, name: group } = addressOf(id);
  const ownPool = ownGroupName({ name: group, cluster: { account, region, name: cluster } });
  const target = data.CapacityReservationSpecification?.CapacityReservationTarget?.CapacityReservationResourceGroupArn;
  const named: Adoption['resources'] = [
    ...groups.map(({ GroupName = '', GroupId }) => ({ kind: 'security-group' as const, name: GroupName, id: GroupId })),
    { kind: 'placement-group', name: data.Placement?.GroupName ?? '' },
    { kind: 'key-pair', name: data.KeyName ?? '' },
    { kind: 'instance-profile', name: profileNameIn(data) ?? '' },
  ];
  return [
    ...template,
    // Whoever shares a template needs all that it names.
    ...named.filter((ref) => hasOwnTemplate && isMadeFor(id, ref.name)),
    ...(target?.endsWith(`/${ownPool}`) ? [{ kind: 'resource-group' as const, name: ownPool }] : []),
  ];
}

/** Reads what a group's nodes are made of. Throws a `Refusal` where some of that is gone. */
export async function inspectRunning(aws: Aws, survey: Survey, group: RunningGroup): Promise<Inspected> {
  const all = await pMap([...group.units, ...group.superseded], (unit) => inspectUnit(aws, survey, group.id, unit));
  const resources = (await pMap(all, (unit) => resourcesOfUnit(aws, group.id, unit))).flat();
  const cluster = await describeCluster(aws, survey.place.cluster);
  return {
    ...group,
    place: survey.place,
    found: all.slice(0, group.units.length) as Inspected['found'],
    resources: resources.filter((ref, index) => resources.findIndex((other) => isSameResource(ref, other)) === index),
    clusterSecurityGroupId: cluster?.resourcesVpcConfig?.clusterSecurityGroupId,
    instances: survey.instances,
    templates: survey.templates,
  };
}

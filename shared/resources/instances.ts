import {
  EC2Client,
  type Filter,
  type Instance,
  paginateDescribeInstances,
  paginateDescribeNetworkInterfaces,
  RebootInstancesCommand,
} from '@aws-sdk/client-ec2';
import pMap from 'p-map';
import type { Aws } from '../aws/clients.ts';
import { classify, isNotFound } from '../aws/errors.ts';
import { collect } from '../aws/pages.ts';
import type { FieldChange } from '../spec/change.ts';
import { ownershipTags } from '../spec/ownership.ts';
import { type Tags, tagMap } from '../spec/tags.ts';
import { batches, diffTags } from './diff.ts';
import { retagEc2 } from './ec2-tags.ts';
import { notVisibleYet, type Scope } from './scope.ts';

export function findInstances(aws: Aws, filters: Filter[]): Promise<Instance[]> {
  const alive = { Name: 'instance-state-name', Values: ['pending', 'running', 'stopping', 'stopped'] };
  const pages = paginateDescribeInstances({ client: aws.client(EC2Client) }, { Filters: [...filters, alive] });
  return collect(pages, (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances));
}

const VALUES_PER_FILTER = 200;

/** By a filter, since one id that EC2 does not show yet would fail a call that names them. */
export async function describeInstances(aws: Aws, ids: string[]): Promise<Instance[]> {
  const describe = (Values: string[]) => findInstances(aws, [{ Name: 'instance-id', Values }]);
  return (await pMap(batches(ids, VALUES_PER_FILTER), describe, { concurrency: 4 })).flat();
}

const ownedBy = ({ owner }: Scope): Filter[] =>
  Object.entries(ownershipTags(owner)).map(([key, value]) => ({ Name: `tag:${key}`, Values: [value] }));

export const ownedInstances = (scope: Scope): Promise<Instance[]> => findInstances(scope.aws, ownedBy(scope));

/** The VPC CNI and other controllers attach interfaces of their own, which the member role may not tag. */
async function ownedInterfaceIds(scope: Scope, instances: Instance[]): Promise<string[]> {
  const instanceIds = new Set(instances.map(({ InstanceId }) => InstanceId));
  const paging = { client: scope.aws.client(EC2Client), pageSize: 1000 };
  const pages = paginateDescribeNetworkInterfaces(paging, { Filters: ownedBy(scope) });
  return (await collect(pages, (page) => page.NetworkInterfaces))
    .filter(({ Attachment }) => instanceIds.has(Attachment?.InstanceId))
    .flatMap(({ NetworkInterfaceId }) => NetworkInterfaceId ?? []);
}

function mistagged(scope: Scope, instances: Instance[], wanted: Tags) {
  return instances
    .map((instance) => ({ instance, ...diffTags(scope, tagMap(instance.Tags), wanted, 'InstanceTags') }))
    .filter(({ fields }) => fields.length > 0);
}

/** Each tag once, however many instances lack it. */
export function compareInstanceTags(scope: Scope, instances: Instance[], wanted: Tags): FieldChange[] {
  const fields = mistagged(scope, instances, wanted).flatMap((change) => change.fields);
  return [...new Map(fields.map((field) => [field.path, field])).values()];
}

/** An instance may have come or gone since it was listed. */
export const retagListed: typeof retagEc2 = (scope, ids, change) =>
  retagEc2(scope, ids, change).catch((error: Error) => {
    throw isNotFound(error) ? notVisibleYet(`instance (${error.message})`) : error;
  });

export async function retagInstances(scope: Scope, wanted: Tags): Promise<void> {
  const changes = mistagged(scope, await ownedInstances(scope), wanted);
  if (changes.length === 0) return;
  const change = {
    set: Object.assign({}, ...changes.map(({ set }) => set)),
    remove: [...new Set(changes.flatMap(({ remove }) => remove))],
  };
  const instances = changes.map(({ instance }) => instance);
  // Volumes that pods have attached outlive the instance, and are not the group's.
  const volumeIds = instances
    .flatMap(({ BlockDeviceMappings = [] }) => BlockDeviceMappings)
    .flatMap(({ Ebs }) => (Ebs?.DeleteOnTermination && Ebs.VolumeId) || []);
  // An adopted template gives volumes no ownership tags, without which the member role may not tag them.
  await retagListed(scope, [...volumeIds, ...(await ownedInterfaceIds(scope, instances))], change).catch((error) => {
    if (classify(error)?.name !== 'Denied') throw error;
  });
  // Instances go last: their tags are what a repeat of this goes by.
  await retagListed(
    scope,
    instances.flatMap(({ InstanceId }) => InstanceId ?? []),
    change,
  );
}

export async function rebootInstance({ aws }: Scope, instanceId: string): Promise<void> {
  await aws.client(EC2Client).send(new RebootInstancesCommand({ InstanceIds: [instanceId] }));
}

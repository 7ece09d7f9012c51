import { isStated, noteAssumption } from '../assume.ts';
import { type Context, contextIn } from '../context.ts';
import { find, put } from '../ec2/kind.ts';
import { SUBNETS } from '../ec2/network.ts';
import { peerOf, rulesOf } from '../ec2/permissions.ts';
import { SECURITY_GROUPS } from '../ec2/security-groups.ts';
import { findCluster } from '../eks/clusters.ts';
import { OWN_ACCOUNT, type Wish } from '../state/cloud.ts';
import { isMapping } from './facts.ts';
import { fieldOf, textsIn } from './wishes.ts';

/** The fields of a request that can name something in AWS. */
const NAMING_FIELDS = ['cluster', 'zones', 'image', 'network', 'placement', 'capacity', 'launchTemplate', 'iam'];

/** Whoever keeps the cluster's security group off the nodes has opened the control plane to the groups that they name. */
function assumeAdmitted(context: Context, wish: Wish): void {
  const { clusterSecurityGroup, securityGroups } = fieldOf(wish, 'network');
  if (clusterSecurityGroup !== false || wish.request.kubeadm || isStated(context, 'SecurityGroups')) return;
  const id = findCluster(context, wish.cluster)?.resourcesVpcConfig.clusterSecurityGroupId;
  const group = id && find(context, SECURITY_GROUPS, id);
  const [GroupId] = textsIn(securityGroups).filter((named) => find(context, SECURITY_GROUPS, named));
  if (!group || !GroupId || group.rules.some((rule) => peerOf(rule) === GroupId)) return;
  const https = { IpProtocol: 'tcp', FromPort: 443, ToPort: 443, UserIdGroupPairs: [{ GroupId }] };
  put(context, SECURITY_GROUPS, { ...group, rules: [...group.rules, ...rulesOf(context, id, false, [https])] });
  noteAssumption(context, 'SecurityGroups', GroupId, `The cluster ${wish.cluster} lets ${GroupId} in on port 443.`);
}

/** Finds the node group requests in any document. They are not validated yet, so nothing about them is trusted. */
export function noteWishes(moment: Pick<Context, 'cloud' | 'now'>, document: unknown, depth = 0): void {
  if (typeof document !== 'object' || document === null || depth > 4) return;
  const request = document as Record<string, unknown>;
  const { name, region, account = OWN_ACCOUNT } = isMapping(request.cluster) ? request.cluster : ({} as typeof request);
  if (typeof name !== 'string' || !/^[a-z]{2}(-[a-z]+)+-\d$/.test(`${region}`) || !/^\d{12}$/.test(`${account}`)) {
    for (const part of Object.values(document)) noteWishes(moment, part, depth + 1);
    return;
  }
  const { userData: _secret, ...rest } = request;
  const wish = { cluster: name, instanceTypes: textsIn(rest.instanceTypes), zones: textsIn(rest.zones), request: rest };
  const context = contextIn(moment, `${account}`, `${region}`);
  const named = textsIn(NAMING_FIELDS.map((field) => request[field])).filter((text) => text !== region);
  for (const text of named) context.region.wishes[text] = wish;
  // Subnets are looked for by their VPC, and not by id, so they cannot wait until a call names them.
  for (const id of textsIn(fieldOf(wish, 'network').subnets)) find(context, SUBNETS, id);
  assumeAdmitted(context, wish);
}

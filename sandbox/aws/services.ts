import { relays } from '../kube/relay.ts';
import { kubernetes } from '../kube/service.ts';
import { attachments } from './autoscaling/attachments.ts';
import { groups } from './autoscaling/groups.ts';
import { lifecycleHooks } from './autoscaling/hooks.ts';
import { groupInstances } from './autoscaling/instances.ts';
import { scaling } from './autoscaling/scaling.ts';
import { groupTags } from './autoscaling/tags.ts';
import { stacks } from './cloudformation.ts';
import { accountDefaults } from './ec2/account-defaults.ts';
import { images } from './ec2/images.ts';
import { instanceLife } from './ec2/instance-life.ts';
import { instances } from './ec2/instances.ts';
import { interfaces } from './ec2/interfaces.ts';
import { keyPairs } from './ec2/key-pairs.ts';
import { launchTemplates } from './ec2/launch-templates.ts';
import { network } from './ec2/network.ts';
import { offerings } from './ec2/offerings.ts';
import { placementGroups } from './ec2/placement-groups.ts';
import { securityGroupRules } from './ec2/security-group-rules.ts';
import { securityGroups } from './ec2/security-groups.ts';
import { tagging } from './ec2/tagging.ts';
import { templateVersions } from './ec2/template-versions.ts';
import { accessEntries } from './eks/access-entries.ts';
import { authorities } from './eks/authorities.ts';
import { clusters } from './eks/clusters.ts';
import { nodegroupLife } from './eks/nodegroup-life.ts';
import { nodegroups } from './eks/nodegroups.ts';
import { outlines } from './eks/outlines.ts';
import { nodeRepair } from './eks/repair.ts';
import { eksTagging } from './eks/tagging.ts';
import { updates } from './eks/updates.ts';
import { eventRules } from './event-rules.ts';
import { policies } from './iam/policies.ts';
import { policyVersions } from './iam/policy-versions.ts';
import { profiles } from './iam/profiles.ts';
import { roles } from './iam/roles.ts';
import { incidents } from './incidents/service.ts';
import { kms } from './kms.ts';
import { organizations } from './organizations.ts';
import { pricing, spotPrices } from './pricing/service.ts';
import { quotas } from './quotas.ts';
import { resourceGroups } from './reservations/resource-groups.ts';
import { reservations } from './reservations/service.ts';
import type { Service } from './service.ts';
import { ssm } from './ssm.ts';
import { sts } from './sts.ts';

const IAM = [policies, policyVersions, roles, profiles];
const NETWORK = [offerings, network, securityGroups, securityGroupRules, interfaces];
const COMPUTE = [
  accountDefaults,
  images,
  keyPairs,
  placementGroups,
  launchTemplates,
  templateVersions,
  instances,
  instanceLife,
  tagging,
];
const AUTO_SCALING = [groups, groupInstances, groupTags, attachments, scaling, lifecycleHooks];
const EKS = [
  clusters,
  outlines,
  authorities,
  accessEntries,
  nodegroups,
  nodegroupLife,
  updates,
  eksTagging,
  kubernetes,
];

/** A world's kinds are applied in this order, so each service comes after those whose facts it refers to. */
export const SERVICES: Service[] = [
  organizations,
  sts,
  ...IAM,
  ...NETWORK,
  ...COMPUTE,
  reservations,
  resourceGroups,
  ssm,
  kms,
  quotas,
  pricing,
  spotPrices,
  stacks,
  ...AUTO_SCALING,
  ...EKS,
  relays,
  nodeRepair,
  eventRules,
  incidents,
];

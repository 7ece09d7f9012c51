import * as z from 'zod';
import { kubelet, userData } from './boot.ts';
import { capacity } from './capacity.ts';
import { iam } from './identity.ts';
import { kubeadm } from './kubeadm.ts';
import { annotations, labels, tags } from './labels.ts';
import { cpuOptions, image, instanceRequirements, launchTemplate, metadata, volumes } from './machine.ts';
import { accountId, clusterName, groupName, instanceType, printableName, region, zone } from './names.ts';
import { efa, network, placement, ssh } from './network.ts';
import { autoScalingGroup, autoscaler, nodeRepair, size, update } from './scaling.ts';
import { taint } from './taints.ts';

const cluster = z.strictObject({
  name: clusterName.describe("The cluster's name."),
  region: region.describe("The cluster's region."),
  account: accountId.optional().describe("The cluster's account. Default: the pipeline's own."),
});

export const nodeGroupSchema = z.strictObject({
  apiVersion: z.literal('nodeyard/v1').describe('The version of this format.'),
  kind: z.literal('NodeGroup').describe('The kind of document.'),
  name: groupName.describe("The group's name, unique in its cluster."),
  cluster: cluster.describe('The cluster that the nodes join.'),
  type: z
    .enum(['managed', 'self-managed'])
    .default('managed')
    .describe('An EKS managed node group, or an Auto Scaling group.'),
  instanceTypes: z
    .array(instanceType)
    .default([])
    .describe(
      'Up to 20, or 40 when self-managed. Required unless `instanceRequirements` or `launchTemplate` gives them.',
    ),
  instanceRequirements: instanceRequirements.optional().describe('Chooses the instance types by what they must have.'),
  size: size.describe('How many nodes.'),
  zones: z
    .array(zone)
    .min(1)
    .optional()
    .describe('Zone names or ids. Default: every usable zone, or the best single one for EFA.'),
  layout: z
    .enum(['shared', 'per-zone'])
    .default('shared')
    .describe('`per-zone` makes one Auto Scaling group or managed group for each zone.'),
  efa: efa.describe('Elastic Fabric Adapters on every card that takes one.'),
  network: network.prefault({}).describe('Subnets, security groups and interfaces.'),
  ssh: ssh.optional().describe('SSH access. Default: none.'),
  placement: placement.prefault({}).describe('Placement group and tenancy.'),
  image: image.prefault({}).describe('The machine image. It is pinned until an upgrade or a change to these fields.'),
  volumes: volumes.prefault({}).describe('Disks.'),
  metadata: metadata.prefault({}).describe('The instance metadata service.'),
  detailedMonitoring: z.boolean().optional().describe('EC2 metrics at one-minute intervals.'),
  ebsOptimized: z.boolean().optional().describe("EBS optimisation. Default: from the instance type's facts."),
  cpuCredits: z.enum(['standard', 'unlimited']).optional().describe('For burstable types: whether they may overdraw.'),
  cpuOptions: cpuOptions.optional().describe('Processor settings.'),
  enclave: z.boolean().optional().describe('Enables Nitro Enclaves.'),
  launchTemplate: launchTemplate.optional().describe("Your own template, as a base for the request's fields."),
  adopted: z
    .boolean()
    .optional()
    .describe(
      "Written by `adopt`. No defaults are added to what the request and its template say, and the template's user data joins the node.",
    ),
  labels: labels.default({}).describe('Node labels.'),
  annotations: annotations.default({}).describe('Node annotations, which the pipeline puts on nodes after they join.'),
  taints: z.array(taint).default([]).describe('Node taints, each as `key=value:Effect` or as an object.'),
  tags: tags.default({}).describe('Tags for all that is created, instances, volumes and interfaces included.'),
  userData: userData
    .prefault({})
    .describe('What runs at first boot. Whoever can read the launch template can read it.'),
  kubelet: kubelet.prefault({}).describe('Settings for kubelet.'),
  kubeadm: kubeadm.optional().describe('The self-run control plane to join. Required with `image.family: kubeadm`.'),
  capacity: capacity.prefault({}).describe('How instances are bought. Default: On-Demand.'),
  autoScalingGroup: autoScalingGroup.prefault({}).describe("Settings of a self-managed group's Auto Scaling group."),
  autoscaler: autoscaler.prefault({}).describe('What Cluster Autoscaler is told.'),
  nodeRepair: nodeRepair
    .optional()
    .describe(
      "Drains sick nodes, and reboots or replaces them. On a managed group, EKS's own repair is turned on too.",
    ),
  update: update.prefault({}).describe('How nodes are replaced.'),
  iam: iam.prefault({}).describe("The nodes' identity."),
  addons: z.array(printableName).default([]).describe("Add-ons from the operator's configuration, in order."),
  requireDevices: z
    .boolean()
    .default(false)
    .describe('Counts a node only once it advertises all its accelerators and EFAs.'),
  deletionProtection: z.boolean().default(false).describe('Refuses `delete`, and a size of 0, while set.'),
  set: groupName
    .optional()
    .describe('The named set that the group is in, for `--prune`. Default: the one it is in already.'),
});

/** A request as people write it. */
export type NodeGroupRequest = z.input<typeof nodeGroupSchema>;

/** A checked request, with its account filled in. Parsing a spec again gives the same spec. */
export type Spec = z.output<typeof nodeGroupSchema> & { cluster: { account: string } };

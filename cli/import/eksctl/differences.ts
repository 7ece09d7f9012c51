import type { Field } from '../../input/field.ts';
import type { Draft } from '../draft.ts';

/** Something that eksctl does and nodeyard does not. `at` gives the field to point at, where it applies. */
interface Difference {
  code: 'SaferDefault' | 'DefaultDiffers';
  at(draft: Draft): Field | undefined | false;
  message: string;
}

const createsRole = (draft: Draft): boolean => !draft.get('iam.role') && !draft.get('iam.instanceProfile');

const isSelfManaged = (draft: Draft): boolean => draft.get('type') === 'self-managed';

function isUnknownToAutoscaler(draft: Draft): boolean {
  const tags = Object.keys(draft.get('tags') ?? {});
  const presets = (draft.get('iam.presets') ?? []) as string[];
  return !presets.includes('autoScaler') && !tags.some((key) => key.startsWith('k8s.io/cluster-autoscaler/'));
}

const DIFFERENCES: Difference[] = [
  {
    code: 'SaferDefault',
    at: (draft) =>
      Boolean(draft.get('ssh')) &&
      !draft.get('ssh.sourceSecurityGroups') &&
      !draft.group.get('privateNetworking')?.flag() &&
      draft.group.get('ssh'),
    message:
      'eksctl opens SSH to the whole internet; nodeyard opens it to the VPC. To widen that, set ssh.sourceCidrs.',
  },
  {
    code: 'SaferDefault',
    at: (draft) => draft.get('volumes.root.encrypted') === undefined && !draft.get('launchTemplate') && draft.group,
    message: 'eksctl leaves volumes unencrypted unless told; nodeyard encrypts them.',
  },
  {
    code: 'SaferDefault',
    at: (draft) => isSelfManaged(draft) && !draft.get('autoScalingGroup.suspendedProcesses') && draft.group,
    message: 'eksctl leaves AZRebalance on, which ends nodes undrained; nodeyard suspends it.',
  },
  {
    // eksctl finds a group's nodes by its label, so it would drain ours along with an old group of the same name.
    code: 'DefaultDiffers',
    at: ({ group }) => group,
    message:
      'eksctl adds alpha.eksctl.io/* labels and tags, and names instances CLUSTER-GROUP-Node; nodeyard does not. If pods select on such a label, add it to labels.',
  },
  {
    code: 'DefaultDiffers',
    at: (draft) =>
      isSelfManaged(draft) &&
      draft.get('size.min') !== draft.get('size.max') &&
      isUnknownToAutoscaler(draft) &&
      draft.group,
    message:
      'eksctl would not tag this group for Cluster Autoscaler; nodeyard does. To keep it out, set autoscaler.enabled: false.',
  },
  {
    code: 'DefaultDiffers',
    at: (draft) => createsRole(draft) && draft.group.get('iam', 'attachPolicyARNs'),
    message: 'eksctl attaches attachPolicyARNs in place of the policies that a node needs; nodeyard attaches both.',
  },
  {
    code: 'DefaultDiffers',
    at: (draft) => {
      const oidc = draft.document.get('iam', 'withOIDC');
      return createsRole(draft) && oidc?.flag() && oidc;
    },
    message:
      "With OIDC, eksctl keeps the CNI's policy off the node role; nodeyard attaches it. To keep it off, name a role in iam.instanceRoleARN.",
  },
  {
    code: 'DefaultDiffers',
    at: (draft) => draft.get('image.family') === 'windows' && draft.group.get('amiFamily'),
    message:
      'eksctl turns on enable-windows-ipam in the amazon-vpc-cni config map; nodeyard does not. Without it, Windows pods get no address.',
  },
];

export function noteDifferences(draft: Draft): void {
  for (const { code, at, message } of DIFFERENCES) {
    const field = at(draft);
    if (field) draft.note(field, code, message);
  }
}

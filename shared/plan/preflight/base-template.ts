import type { ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import { problem } from '../../spec/problem.ts';
import type { Draft } from '../draft.ts';
import { mixesInstances } from '../units/purchase.ts';
import type { Rule } from './rule.ts';

type Conflict = [applies: (base: ResponseLaunchTemplateData, draft: Draft) => unknown, what: string];

const isManaged = ({ spec }: Draft): boolean => spec.type === 'managed';

/** An ASG without a mixed policy may buy Spot through its template. */
const isSpotAsFound = (draft: Draft): boolean =>
  Boolean(draft.spec.adopted) &&
  !isManaged(draft) &&
  !mixesInstances(draft) &&
  draft.base.InstanceMarketOptions?.MarketType === 'spot';

const CONFLICTS: Conflict[] = [
  [(base) => base.NetworkInterfaces?.some(({ SubnetId }) => SubnetId), 'names a subnet. Move it to network.subnets.'],
  [
    (base) => base.NetworkInterfaces?.some((entry) => entry.NetworkInterfaceId ?? entry.PrivateIpAddress),
    'names an existing interface or address, which only one node could have.',
  ],
  [(base) => base.SecurityGroups?.length, 'lists security groups by name. List them by id.'],
  [
    (base, { spec }) => base.MetadataOptions?.HttpEndpoint === 'disabled' && !spec.metadata.endpoint,
    'turns off the metadata service, without which no node boots. Set metadata.endpoint: enabled.',
  ],
  [(base) => base.InstanceRequirements, 'sets InstanceRequirements. Use instanceRequirements in the request.'],
  [
    (base, draft) =>
      base.InstanceMarketOptions && !draft.site.reservation.templateData.InstanceMarketOptions && !isSpotAsFound(draft),
    'sets a market type. Use capacity.spot or capacity.reservation in the request.',
  ],
  [
    (base, { site }) =>
      base.CapacityReservationSpecification?.CapacityReservationTarget && !site.reservation.usesReservation,
    'aims at a reservation. Name it in capacity.reservation, so that the zone and placement follow it.',
  ],
  [
    (base, draft) => isManaged(draft) && base.IamInstanceProfile,
    'names an instance profile, which EKS forbids. Use iam.role.',
  ],
  [
    (base, draft) =>
      isManaged(draft) && (base.HibernationOptions?.Configured || base.InstanceInitiatedShutdownBehavior),
    'sets hibernation or a shutdown behaviour, which EKS forbids.',
  ],
  [
    (base) => base.MetadataOptions?.InstanceMetadataTags === 'enabled',
    "puts tags in the instance metadata, where the slash in a node's kubernetes.io/cluster tag is illegal.",
  ],
];

export const baseTemplateFits: Rule = (draft) =>
  CONFLICTS.filter(([applies]) => applies(draft.base, draft)).map(([, what]) =>
    problem('LaunchTemplateConflict', 'launchTemplate', `The launch template ${what}`),
  );

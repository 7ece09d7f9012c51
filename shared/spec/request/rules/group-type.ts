import { problem } from '../../problem.ts';
import { inapplicable, type Rule } from './rule.ts';

export const MOST_TYPES = { managed: 20, 'self-managed': 40 };

/** EKS runs a managed group's Auto Scaling group and instance profile itself. */
export const managedLeavesAutoScalingToEks: Rule = ({ type, autoScalingGroup, capacity, iam }) => {
  if (type !== 'managed') return [];
  const settings = Object.entries(autoScalingGroup).map(([name, value]) => [`autoScalingGroup.${name}`, value]);
  const spotOptions = typeof capacity.spot === 'object' ? Object.entries(capacity.spot) : [];
  const fields = {
    ...Object.fromEntries(settings),
    // EKS always rebalances Spot, so `false` is as much a request as any other value.
    ...Object.fromEntries(spotOptions.map(([name]) => [`capacity.spot.${name}`, true])),
    'capacity.onDemand': capacity.onDemand,
    'capacity.weights': capacity.weights,
    'iam.instanceProfile': iam.instanceProfile,
  };
  return inapplicable(fields, 'cannot be set like this on a managed group. Remove it, or set type: self-managed.');
};

export const managedGroupCanHoldANode: Rule = ({ type, size }) =>
  type === 'managed' && size.max === 0
    ? [
        problem(
          'InvalidSize',
          'size.max',
          'EKS needs a maximum of at least 1. For an empty group, set min and desired to 0.',
        ),
      ]
    : [];

export const managedRollsWithinEksLimits: Rule = ({ type, update: { maxUnavailable } }) => {
  if (type !== 'managed' || maxUnavailable === undefined) return [];
  const amount = Number.parseInt(String(maxUnavailable), 10);
  const message = 'EKS takes 1 to 100, or 1% to 100%. To roll with none unavailable, set type: self-managed.';
  return amount < 1 || amount > 100 ? [problem('OutOfRange', 'update.maxUnavailable', message)] : [];
};

export const repairThresholdsArePositive: Rule = ({ nodeRepair }) =>
  Object.entries(typeof nodeRepair === 'object' ? nodeRepair : {})
    .filter(([, value]) => value === 0 || value === '0%')
    .map(([name]) =>
      problem('OutOfRange', `nodeRepair.${name}`, 'It takes 1 or more. To stop repairs, set nodeRepair: false.'),
    );

/** The API's model says only "1 or more". The limits are in the EKS User Guide. */
export const repairWaitsAreEksSteps: Rule = ({ type, nodeRepair }) =>
  (type === 'managed' && typeof nodeRepair === 'object' ? (nodeRepair.overrides ?? []) : []).flatMap(
    ({ waitMinutes }, index) => {
      if (waitMinutes % 10 === 0 && waitMinutes <= 120) return [];
      const message = `EKS takes 10 to 120 minutes in steps of 10, not ${waitMinutes}.`;
      return [problem('OutOfRange', `nodeRepair.overrides[${index}].waitMinutes`, message)];
    },
  );

export const typesFitTheGroup: Rule = ({ type, instanceTypes }) =>
  instanceTypes.length > MOST_TYPES[type]
    ? [
        problem(
          'TooManyInstanceTypes',
          'instanceTypes',
          `A ${type} group takes at most ${MOST_TYPES[type]} instance types, and ${instanceTypes.length} are listed.`,
        ),
      ]
    : [];

import type { Problem } from '../../problem.ts';
import { isWithin } from '../field-path.ts';
import * as boot from './boot.ts';
import * as capacity from './capacity.ts';
import * as groupType from './group-type.ts';
import * as labels from './labels.ts';
import * as machine from './machine.ts';
import * as network from './network.ts';
import * as passThrough from './pass-through.ts';
import type { Draft, Rule } from './rule.ts';
import * as sizes from './sizes.ts';
import * as steps from './steps.ts';
import * as volumes from './volumes.ts';

const IMAGE = ['image.family', 'image.id', 'image.ssmParameter', 'image.name', 'launchTemplate'];

/** Each rule with the fields that it would misjudge if they had failed their own check and fallen back to a default. */
const RULES: [rule: Rule, ...reliesOn: string[]][] = [
  [machine.typesHaveOneSource, 'instanceRequirements', 'launchTemplate'],
  [machine.listsHoldNoRepeats],
  [machine.imageHasOneSource],
  [machine.imageNameHasAnOwner, 'image.name'],
  [machine.stockOptionsNeedAStockImage],
  [machine.autoUpgradeNeedsAnImageThatMoves],
  [machine.editionFitsFamily, ...IMAGE],
  [machine.templateIsNamedOnce],
  [machine.nodesCanReadTheirUserData],
  [machine.existingRoleIsLeftAlone],
  [machine.namedRoleKeepsItsPath],
  [sizes.sizesAreInOrder, 'size.min', 'size.max'],
  [sizes.aRollCanStart],
  [sizes.lifetimeIsInRange],
  [sizes.nodesHaveTimeToJoin],
  [groupType.managedLeavesAutoScalingToEks, 'type'],
  [groupType.managedGroupCanHoldANode, 'type'],
  [groupType.managedRollsWithinEksLimits, 'type'],
  [groupType.repairThresholdsArePositive],
  [groupType.repairWaitsAreEksSteps, 'nodeRepair.overrides'],
  [groupType.typesFitTheGroup, 'type'],
  [network.subnetsHaveOneSource],
  [network.sshHasOneKey],
  [network.placementHasOneSource],
  [network.partitionsNeedTheirStrategy, 'placement.strategy'],
  [volumes.volumesAreWithinEbsLimits, 'volumes.root.type'],
  [volumes.rootVolumeCanBoot, 'image.family'],
  [volumes.dataVolumesHaveASize],
  [volumes.volumesAreToldApart],
  [labels.kubeletAcceptsTheLabels, 'type'],
  [labels.eksAcceptsTheLabels, 'type'],
  [labels.eksAcceptsTheTaints, 'type'],
  [labels.taintsAreUnique],
  [labels.tagsAreTheUsersToSet],
  [capacity.capacityHasOneSource],
  [capacity.reservedCapacityIsNotMixed, 'capacity.onDemand'],
  [capacity.onlyASharedGroupGrows],
  [capacity.reservationOptionsNeedATarget, 'capacity.reservation', 'capacity.resourceGroup', 'capacity.pool'],
  [capacity.poolSelectsSomething],
  [capacity.floorFitsTheGroup, 'size'],
  [capacity.poolsAreForLowestPrice],
  [capacity.weightsMatchTheTypes, 'instanceTypes'],
  [boot.familyTakesTheBootFields, 'type', ...IMAGE],
  [passThrough.nodeConfigFlagsAreSingle],
  [passThrough.flagsLeaveFieldsAlone],
  [passThrough.consumersTakeTheSettings],
  [passThrough.settingsAgree],
  [passThrough.nodeadmTakesTheNodeConfig],
  [boot.bootSettingsHaveOneSource],
  [boot.filesAreWrittenOnce],
  [boot.kubeadmHasWhatItNeeds, 'image.family'],
  [steps.stepNamesAreUnique],
  [steps.stepsNeedKnownSteps, 'userData.steps', 'image.family', 'kubeadm'],
  [steps.stepsHaveAnOrder, 'userData.steps'],
];

/** The problems between fields, but for those that would only repeat, or follow from, a problem at `brokenPaths`. */
export function ruleProblems(spec: Draft, brokenPaths: string[]): Problem[] {
  const isSound = (path: string): boolean =>
    !brokenPaths.some((broken) => isWithin(broken, path) || isWithin(path, broken));
  return RULES.filter(([, ...reliesOn]) => reliesOn.every(isSound))
    .flatMap(([rule]) => rule(spec))
    .filter(({ path }) => isSound(path));
}

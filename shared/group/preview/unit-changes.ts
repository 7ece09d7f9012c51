import type { Instance } from '@aws-sdk/client-auto-scaling';
import { batchFor } from '../../nodes/goal.ts';
import { keepsItsSource } from '../../plan/adoption.ts';
import type { NodePolicy, Size, Unit } from '../../plan/types.ts';
import { atSize, atVersion, compareAsg } from '../../resources/auto-scaling-group.ts';
import { diffAll, diffWanted } from '../../resources/diff.ts';
import { drainHookFor } from '../../resources/drain-hook.ts';
import { type LiveTemplate, launchTemplate } from '../../resources/launch-template.ts';
import { changeFor } from '../../resources/lifecycle.ts';
import {
  isOffTemplate,
  isOutdatedIn,
  type LiveUnit,
  runningIn,
  unitKind,
  weightRunningIn,
} from '../../resources/live-unit.ts';
import { compareInPlace, diffVersions, managedInput } from '../../resources/managed-node-group.ts';
import type { Scope } from '../../resources/scope.ts';
import { chooseVersion, userDataDigest, type VersionChoice } from '../../resources/template-versions.ts';
import type { Change, FieldChange, GoingNode } from '../../spec/change.ts';
import { resolveCount } from '../../spec/policy.ts';
import { eksSurge } from '../eks-strategy.ts';

/** A planned unit beside what is live. */
export interface UnitView {
  unit: Unit;
  size: Size;
  live?: LiveUnit;
  template?: LiveTemplate;
  /** The live units that this one takes over from. */
  predecessors: LiveUnit[];
  /** No reservation slot is free to launch into first. */
  isFull: boolean;
  policy: NodePolicy;
  /** At the default pace: a tenth of the group that launches, beside a tenth that still drains. */
  widestSurge: number;
  /** Instances that are to be replaced although their template is not. */
  unwanted: string[];
}

export const going = (instances: Instance[]): GoingNode[] | undefined =>
  instances.length > 0 ? instances.map(({ InstanceId = '' }) => ({ instanceId: InstanceId })) : undefined;

function surgeOf({ unit, size, policy, widestSurge }: UnitView, isByEks: boolean): number {
  if (policy.hasDefaultPace && !isByEks) return widestSurge;
  if (unit.type === 'self-managed') return resolveCount(policy.maxSurge ?? 1, size.desired, Math.ceil);
  if (policy.maxSurge === 0) return 0;
  return isByEks ? eksSurge(unit, size.desired) : 1;
}

function templateChange(
  scope: Scope,
  { unit, template }: UnitView,
  choice: VersionChoice | undefined,
  showUserData: boolean,
): Change {
  const { LaunchTemplateData: data } = unit.launchTemplate;
  const UserData = data?.UserData && (showUserData ? data.UserData : userDataDigest(data.UserData));
  const shown = { ...unit.launchTemplate, LaunchTemplateData: { ...data, UserData } };
  const change = changeFor(scope, launchTemplate, template, shown);
  if (!choice?.fields.length) return change;
  return { ...change, action: 'update', impact: 'in-place', fields: [...choice.fields, ...(change.fields ?? [])] };
}

/** Why AWS cannot change the live group into the wanted one. */
function reshapedFields(unit: Unit, old: LiveUnit): FieldChange[] {
  if (unit.type !== old.type) return [{ path: 'type', live: old.type, wanted: unit.type }];
  if (unit.key !== old.key) return [{ path: 'zone', live: old.key, wanted: unit.key }];
  if (unit.type === 'self-managed') return diffWanted(old.asg, { VPCZoneIdentifier: unit.input.VPCZoneIdentifier });
  const { instanceTypes, subnets, amiType, capacityType, nodeRole } = unit.input;
  return diffWanted(old.nodegroup, { instanceTypes, subnets, amiType, capacityType, nodeRole });
}

function creation(scope: Scope, { unit, size, predecessors, isFull, policy }: UnitView, version: number): Change {
  const subject = { kind: unitKind(unit), name: unit.name };
  const shown =
    unit.type === 'managed'
      ? { input: { ...managedInput(unit, version, size) }, related: { asgTags: unit.asgTags } }
      : {
          input: { ...atVersion(unit.input, version), ...atSize(size) },
          related: {
            suspendedProcesses: unit.suspendedProcesses,
            metrics: unit.metrics,
            ...(!scope.aws.host.settings.isLocal && { lifecycleHook: drainHookFor(scope, unit.name) }),
          },
        };
  const [old] = predecessors;
  if (!old) return { ...subject, action: 'create', ...shown };
  const nodesReplaced = predecessors.flatMap(runningIn).length;
  const step = unit.type === 'managed' && policy.waitsForEmpty ? batchFor(policy, nodesReplaced) : Infinity;
  return {
    ...subject,
    action: 'replace',
    ...shown,
    fields: reshapedFields(unit, old),
    impact: 'replacing',
    nodesReplaced,
    nodes: going(predecessors.flatMap(runningIn)),
    surge: isFull ? undefined : Math.min(size.desired, nodesReplaced, step) || undefined,
    terminateFirst: (isFull && nodesReplaced > 0) || undefined,
  };
}

function update(scope: Scope, view: UnitView, live: LiveUnit, version: number, current: number[]): Change {
  const { unit, size, unwanted } = view;
  const versionFields = unit.type === 'managed' ? diffVersions(live.nodegroup ?? {}, unit, version) : [];
  // EKS needs more than one free slot to launch first.
  const isMinimal = unit.type === 'managed' && unit.input.updateConfig?.updateStrategy === 'MINIMAL';
  const isFull = view.isFull || (isMinimal && versionFields.length > 0);
  const isEksAtWork = live.nodegroup?.status === 'UPDATING';
  const isOutdated = (instance: Instance) =>
    versionFields.length > 0 ||
    (isEksAtWork ? isOffTemplate(live, instance) : isOutdatedIn(live, unit, current, instance));
  const outdated = runningIn(live).filter((one) => isOutdated(one) || unwanted.includes(one.InstanceId ?? ''));
  const held = Math.max(live.size.desired, isEksAtWork ? 0 : weightRunningIn(live));
  const surge =
    versionFields.length > 0 || isEksAtWork ? surgeOf(view, true) : Math.min(outdated.length, surgeOf(view, false));
  const fields = [
    ...versionFields,
    ...(unit.type === 'managed'
      ? compareInPlace(scope, live, unit, versionFields.length > 0)
      : live.asg
        ? compareAsg(scope, live.asg, unit, version)
        : []),
    ...diffAll(live.size, size, 'size'),
  ];

  // EKS rolls once the size is set, and so replaces the nodes that a growth has added too.
  const addedFirst = versionFields.length > 0 && outdated.length > 0 ? Math.max(0, size.desired - outdated.length) : 0;
  const subject = { kind: unitKind(unit), name: unit.name };
  const rolls = outdated.length > 0 || versionFields.length > 0;
  if (fields.length === 0 && !rolls) return { ...subject, action: 'none' };
  return {
    ...subject,
    action: 'update',
    fields,
    impact: rolls ? 'rolling' : 'in-place',
    nodesReplaced: rolls ? outdated.length + addedFirst : undefined,
    nodes: going(outdated),
    surge: (!isFull && outdated.length > 0 && surge) || undefined,
    nodesRemoved: size.desired < live.size.desired ? held - size.desired : undefined,
    terminateFirst: (isFull && outdated.length > 0) || undefined,
  };
}

/** The change to a unit's launch template, and that to the unit. */
export function unitChanges(scope: Scope, view: UnitView, showUserData: boolean): Change[] {
  const { unit, live, template } = view;
  if (keepsItsSource(unit)) return [live ? update(scope, view, live, 0, []) : creation(scope, view, 0)];
  const choice = template && chooseVersion(template, unit, live?.templateVersion);
  const version = choice?.version ?? (template?.template.LatestVersionNumber ?? 0) + 1;
  const ofUnit = live ? update(scope, view, live, version, choice?.current ?? []) : creation(scope, view, version);
  const ofTemplate = templateChange(scope, view, choice, showUserData);
  const causesRoll = ofTemplate.action === 'update' && ofUnit.impact === 'rolling';
  return [causesRoll ? { ...ofTemplate, impact: 'rolling' } : ofTemplate, ofUnit];
}

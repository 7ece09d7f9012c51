import type { Size, Unit } from '../../plan/types.ts';
import { atSize, atVersion, compareAsg } from '../../resources/auto-scaling-group.ts';
import { diffAll, diffWanted } from '../../resources/diff.ts';
import { type LiveTemplate, launchTemplate } from '../../resources/launch-template.ts';
import { changeFor } from '../../resources/lifecycle.ts';
import { isStray, type LiveUnit, runningIn, unitKind, weightRunningIn } from '../../resources/live-unit.ts';
import { compareInPlace, diffVersions, managedInput } from '../../resources/managed-node-group.ts';
import type { Scope } from '../../resources/scope.ts';
import { chooseVersion, userDataDigest, type VersionChoice } from '../../resources/template-versions.ts';
import type { Change, FieldChange } from '../../spec/change.ts';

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

function creation({ unit, size, predecessors, isFull }: UnitView, version: number): Change {
  const subject = { kind: unitKind(unit), name: unit.name };
  const shown =
    unit.type === 'managed'
      ? { input: { ...managedInput(unit, version, size) }, related: { asgTags: unit.asgTags } }
      : {
          input: { ...atVersion(unit.input, version), ...atSize(size) },
          related: { suspendedProcesses: unit.suspendedProcesses, metrics: unit.metrics },
        };
  const [old] = predecessors;
  if (!old) return { ...subject, action: 'create', ...shown };
  const nodesReplaced = predecessors.flatMap(runningIn).length;
  return {
    ...subject,
    action: 'replace',
    ...shown,
    fields: reshapedFields(unit, old),
    impact: 'replacing',
    nodesReplaced,
    terminateFirst: (isFull && nodesReplaced > 0) || undefined,
  };
}

function update(
  scope: Scope,
  { unit, size, isFull }: UnitView,
  live: LiveUnit,
  version: number,
  current: number[],
): Change {
  const running = runningIn(live);
  const versionFields = unit.type === 'managed' ? diffVersions(live.nodegroup ?? {}, unit, version) : [];
  const outdated =
    unit.type === 'managed'
      ? running.filter((instance) => versionFields.length > 0 || isStray(live, instance))
      : running.filter(({ LaunchTemplate }) => !current.includes(Number(LaunchTemplate?.Version)));
  const fields = [
    ...versionFields,
    ...(unit.type === 'managed'
      ? compareInPlace(scope, live, unit)
      : live.asg
        ? compareAsg(scope, live.asg, unit, version)
        : []),
    ...diffAll(live.size, size, 'size'),
  ];

  const subject = { kind: unitKind(unit), name: unit.name };
  const rolls = outdated.length > 0 || versionFields.length > 0;
  if (fields.length === 0 && !rolls) return { ...subject, action: 'none' };
  return {
    ...subject,
    action: 'update',
    fields,
    impact: rolls ? 'rolling' : 'in-place',
    nodesReplaced: rolls ? outdated.length : undefined,
    nodesRemoved:
      size.desired < live.size.desired ? Math.max(live.size.desired, weightRunningIn(live)) - size.desired : undefined,
    terminateFirst: (isFull && outdated.length > 0) || undefined,
  };
}

/** The change to a unit's launch template, and that to the unit. */
export function unitChanges(scope: Scope, view: UnitView, showUserData: boolean): Change[] {
  const { unit, live, template } = view;
  const choice = template && chooseVersion(template, unit, live?.templateVersion);
  const version = choice?.version ?? (template?.template.LatestVersionNumber ?? 0) + 1;
  const ofUnit = live ? update(scope, view, live, version, choice?.current ?? []) : creation(view, version);
  const ofTemplate = templateChange(scope, view, choice, showUserData);
  const causesRoll = ofTemplate.action === 'update' && ofUnit.impact === 'rolling';
  return [causesRoll ? { ...ofTemplate, impact: 'rolling' } : ofTemplate, ofUnit];
}

import { createHash } from 'node:crypto';
import type { LaunchTemplateVersion, RequestLaunchTemplateData } from '@aws-sdk/client-ec2';
import type { Unit } from '../plan/types.ts';
import type { FieldChange } from '../spec/change.ts';
import { INSTALLATION_TAG } from '../spec/ownership.ts';
import { tagMap } from '../spec/tags.ts';
import { diffAll } from './diff.ts';
import type { LiveTemplate } from './launch-template.ts';

type TemplateData = RequestLaunchTemplateData | LaunchTemplateVersion['LaunchTemplateData'];

export const userDataDigest = (base64: string): string => {
  const bytes = Buffer.from(base64, 'base64');
  return `sha256:${createHash('sha256').update(bytes).digest('hex').slice(0, 16)} (${bytes.length} bytes)`;
};

/** A form that is safe to show, and in which the order of tags means nothing. */
function comparable({ UserData, TagSpecifications = [], ...rest }: TemplateData = {}) {
  const tags = TagSpecifications.map(({ ResourceType, Tags }) => [ResourceType, tagMap(Tags)]);
  return { ...rest, UserData: UserData && userDataDigest(UserData), Tags: Object.fromEntries(tags) };
}

/**
 * A version cannot change, so its description vouches for all that the node hash covers, which is all but tags.
 * A new version replaces every managed node, so there new tags wait for the next roll. So does the tag of an
 * installation that has adopted the group, which instances get from their ASG.
 */
const hasWantedTags = ({ LaunchTemplateData }: LaunchTemplateVersion, { type, launchTemplate }: Unit): boolean =>
  type === 'managed' ||
  diffAll(comparable(LaunchTemplateData).Tags, comparable(launchTemplate.LaunchTemplateData).Tags).every(({ path }) =>
    path.endsWith(INSTALLATION_TAG),
  );

export const securityGroupsIn = ({ SecurityGroupIds = [], NetworkInterfaces = [] }: TemplateData = {}): string[] =>
  [...new Set([...SecurityGroupIds, ...NetworkInterfaces.flatMap(({ Groups = [] }) => Groups)])].sort();

/** The node hash knows the group's own security groups by name. One that was deleted and made again has another id. */
const hasWantedGroups = ({ LaunchTemplateData }: LaunchTemplateVersion, { launchTemplate }: Unit): boolean =>
  securityGroupsIn(LaunchTemplateData).join() === securityGroupsIn(launchTemplate.LaunchTemplateData).join();

export interface VersionChoice {
  /** Unset when a new version is needed. */
  version?: number;
  /** The versions whose nodes are up to date. */
  current: number[];
  /** How the wanted data differs from the version in use. */
  fields: FieldChange[];
}

export function chooseVersion({ versions }: LiveTemplate, unit: Unit, inUse: number | undefined): VersionChoice {
  const isAsFound = ({ VersionNumber }: LaunchTemplateVersion) => VersionNumber === unit.asFound?.version;
  const current = versions.filter((version) => isAsFound(version) || version.VersionDescription === unit.nodeHash);
  const fitting = current.filter(
    (version) => isAsFound(version) || (hasWantedTags(version, unit) && hasWantedGroups(version, unit)),
  );
  const used = versions.find(({ VersionNumber }) => VersionNumber === inUse);
  // EKS does not go back to an older version of a template.
  const isAllowed = ({ VersionNumber = 0 }: LaunchTemplateVersion) =>
    unit.type !== 'managed' || VersionNumber >= (inUse ?? 0);
  const chosen = used && fitting.includes(used) ? used : fitting.find(isAllowed);

  const view = (description: string | undefined, data: TemplateData) => ({
    NodeHash: description,
    ...comparable(data),
  });
  const base = used ?? versions.at(-1);
  const wanted = view(unit.nodeHash, unit.launchTemplate.LaunchTemplateData);
  return {
    version: chosen?.VersionNumber,
    current: current.flatMap(({ VersionNumber }) => VersionNumber ?? []),
    fields: chosen && chosen === base ? [] : diffAll(view(base?.VersionDescription, base?.LaunchTemplateData), wanted),
  };
}

import { warning } from '../../spec/problem.ts';
import type { Draft } from '../draft.ts';
import { type BoundaryFacts, found } from '../facts.ts';
import { actionsAllowedBy, boundaryAllows, keyActionOf, PRESET_ACTIONS } from '../identity/boundary.ts';
import { nameInArn } from '../identity/identity.ts';
import { policyArn } from '../identity/role.ts';
import type { RolePlan } from '../types.ts';
import { type PlanRule, unchecked } from './rule.ts';

const podsReachThePresets: PlanRule = ({ spec: { iam } }, { units: [unit] }) => {
  const hopLimit = unit?.launchTemplate.LaunchTemplateData?.MetadataOptions?.HttpPutResponseHopLimit;
  const tokens = unit?.launchTemplate.LaunchTemplateData?.MetadataOptions?.HttpTokens;
  // The limit holds for the answer that carries a token, which IMDSv1 does without.
  if (!iam.presets?.length || hopLimit !== 1 || tokens === 'optional') return [];
  const message = `With a metadata hop limit of 1, only pods on the host's network get the rights of ${iam.presets.join(', ')}. Set metadata.hopLimit: 2, or give those pods a role of their own with EKS Pod Identity.`;
  return [warning('PresetsOutOfReach', 'iam.presets', message)];
};

/** Something that the role is given. `actions` is unset where its text could not be read. */
interface Grant {
  path: string;
  name: string;
  actions?: string[];
}

function grantsOf({ spec: { iam }, context }: Draft, role: RolePlan, { policies }: BoundaryFacts): Grant[] {
  const ofPolicy = (arn: string, path: string): Grant => {
    const [action, document] = [keyActionOf(arn), found(policies[arn])];
    return {
      path,
      name: nameInArn(arn),
      actions: action ? [action] : document ? actionsAllowedBy(document) : undefined,
    };
  };
  const named = (iam.policies ?? []).map((policy) => policyArn(`arn:${context.partition}`, policy));
  const presetActions = (iam.presets ?? []).map((preset) => PRESET_ACTIONS[preset]);
  const forJoining = role.policyArns.filter(
    (arn) => !named.includes(arn) && !presetActions.includes(keyActionOf(arn) ?? ''),
  );
  const inline = iam.inlinePolicy && actionsAllowedBy(JSON.stringify(iam.inlinePolicy));
  return [
    ...forJoining.map((arn) => ofPolicy(arn, 'iam')),
    ...(iam.presets ?? []).map((name, index) => ({
      path: `iam.presets[${index}]`,
      name: `the preset ${name}`,
      actions: [PRESET_ACTIONS[name]],
    })),
    ...named.map((arn, index) => ofPolicy(arn, `iam.policies[${index}]`)),
    ...(inline ? [{ path: 'iam.inlinePolicy', name: 'the inline policy', actions: inline }] : []),
  ];
}

const SHOWN_ACTIONS = 4;

/** IAM attaches any policy to a bounded role, and then denies what the boundary lacks without a word. */
const boundaryLeavesTheRights: PlanRule = (draft, { role }) => {
  const { boundary } = draft.facts;
  if (!boundary || !role) return [];
  const title = `the permissions boundary ${nameInArn(boundary.arn)}`;
  if (boundary.document === 'unchecked') return [unchecked('iam', `what ${title} allows`, 'iam:GetPolicyVersion')];
  const document = found(boundary.document);
  if (!document) return [];

  const isTheStacks = boundary.arn === draft.context.defaultBoundaryArn;
  return grantsOf(draft, role, boundary).flatMap(({ path, name, actions }) => {
    const parameter = path.startsWith('iam.presets') ? 'AllowPresets' : 'ExtraNodeActions';
    const advice = isTheStacks
      ? `Allow it with the parameter ${parameter} of the member role's stack, or name an existing iam.role.`
      : 'Allow it in that boundary.';
    if (!actions) {
      const message = `Could not read ${name}. Whatever it grants beyond ${title} has no effect. ${advice}`;
      return [warning('PolicyOutsideBoundary', path, message)];
    }
    const voided = actions.filter((action) => !boundaryAllows(document, action));
    if (voided.length === 0) return [];
    const more = voided.length > SHOWN_ACTIONS ? ` and ${voided.length - SHOWN_ACTIONS} more` : '';
    const listed = `${voided.slice(0, SHOWN_ACTIONS).join(', ')}${more}`;
    return [
      warning(
        'PolicyOutsideBoundary',
        path,
        `Nodes do not get ${listed} from ${name}, because ${title} does not allow it. ${advice}`,
      ),
    ];
  });
};

export const grantedRightsRules: PlanRule[] = [podsReachThePresets, boundaryLeavesTheRights];

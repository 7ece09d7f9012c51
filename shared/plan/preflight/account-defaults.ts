import { problem, warning } from '../../spec/problem.ts';
import { found } from '../facts.ts';
import { imagePath } from '../image/resolve.ts';
import { keyUses } from '../template/volume-keys.ts';
import { eachType, launchBlocker, type PlanRule, unchecked } from './rule.ts';

const imdsV1IsAllowed: PlanRule = (draft, { units: [unit] }) => {
  const { metadata } = draft.facts.defaults;
  if (unit?.launchTemplate.LaunchTemplateData?.MetadataOptions?.HttpTokens !== 'optional') return [];
  if (metadata === 'unchecked') {
    return [unchecked('metadata.tokens', 'that the account allows IMDSv1', 'ec2:GetInstanceMetadataDefaults')];
  }
  if (found(metadata)?.HttpTokensEnforced !== 'enabled') return [];
  const message =
    'The account enforces IMDSv2, so no instance with optional tokens can launch. Set metadata.tokens: required.';
  return [problem('MetadataTokensEnforced', 'metadata.tokens', message)];
};

const plainVolumesStayPlain: PlanRule = (draft) =>
  keyUses(draft)
    .filter(({ isForced }) => isForced)
    .map(({ path }) =>
      warning('EncryptedByDefault', path, 'The account encrypts every new volume, so this one is encrypted too.'),
    );

/** With the setting enabled, such an image does not show at all. */
const imageIsAllowed: PlanRule = ({ spec, image: { pin, described } }) => {
  if (described?.ImageAllowed !== false) return [];
  const message = `The account's Allowed AMIs criteria leave out ${pin.id}. Once they are enabled and not only audited, no node can launch: add the provider ${described.OwnerId}.`;
  return [warning('ImageNotAllowed', imagePath(spec), message)];
};

const typesEncryptInTransit: PlanRule = (draft) => {
  const { EncryptionControl, VpcId } = found(draft.facts.network.vpc) ?? {};
  if (EncryptionControl?.Mode !== 'enforce') return [];
  const report = launchBlocker(draft, { certain: (EncryptionControl.State ?? 'available') === 'available' });
  const complaint = `does not encrypt its traffic, which the encryption controls of ${VpcId} enforce. Choose a type that does, such as m6i.large.`;
  return eachType(
    draft,
    'EncryptionInTransitEnforced',
    ({ NetworkInfo }) => NetworkInfo?.EncryptionInTransitSupported === false && complaint,
    report,
  );
};

const tenancyIsTheVpcs: PlanRule = ({ spec, facts }) => {
  const { InstanceTenancy, VpcId } = found(facts.network.vpc) ?? {};
  if (InstanceTenancy !== 'dedicated' || (spec.placement.tenancy ?? 'default') !== 'default') return [];
  const message = `${VpcId} makes every instance a Dedicated Instance. Those cost more, match only dedicated reservations, and not every type can be one. Set placement.tenancy: dedicated.`;
  return [warning('VpcIsDedicated', 'placement.tenancy', message)];
};

/** What an account or its VPC imposes on a launch, whatever the template says. Keys have a rule of their own. */
export const accountDefaultRules: PlanRule[] = [
  imdsV1IsAllowed,
  plainVolumesStayPlain,
  imageIsAllowed,
  typesEncryptInTransit,
  tenancyIsTheVpcs,
];

import type { LaunchTemplateTagSpecificationRequest, RequestLaunchTemplateData } from '@aws-sdk/client-ec2';
import { tagList, tagMap } from '../../spec/tags.ts';
import { compact, unlessEmpty } from '../compact.ts';
import type { Draft, ImagedDraft } from '../draft.ts';
import type { Identity } from '../identity/identity.ts';
import { placementData } from '../network/placement.ts';
import type { Zone } from '../network/zones.ts';
import { instanceTags } from '../tags.ts';
import { hasTypeInTemplate } from '../units/purchase.ts';
import { networkData } from './interfaces.ts';
import { planKeyPair } from './key-pair.ts';
import { processorData } from './processor.ts';
import { blockDeviceData } from './volumes.ts';

/** One hop keeps pods that are off the host's network away from the node's role. */
function metadataData({ spec, base, cluster }: Draft): RequestLaunchTemplateData['MetadataOptions'] {
  const inherited = base.MetadataOptions ?? {};
  if (spec.adopted) {
    const { endpoint: HttpEndpoint, tokens: HttpTokens, hopLimit: HttpPutResponseHopLimit } = spec.metadata;
    const { State: _state, ...options } = inherited;
    return unlessEmpty({ ...options, ...compact({ HttpEndpoint, HttpTokens, HttpPutResponseHopLimit }) });
  }
  return compact({
    HttpEndpoint: spec.metadata.endpoint ?? inherited.HttpEndpoint ?? 'enabled',
    HttpTokens: spec.metadata.tokens ?? inherited.HttpTokens ?? 'required',
    HttpPutResponseHopLimit: spec.metadata.hopLimit ?? inherited.HttpPutResponseHopLimit ?? 1,
    HttpProtocolIpv6: inherited.HttpProtocolIpv6 ?? (cluster.ipFamily === 'ipv6' ? 'enabled' : undefined),
    // An account may turn this on by default, and EC2 then refuses the slash in kubernetes.io/cluster/NAME.
    InstanceMetadataTags: inherited.InstanceMetadataTags ?? 'disabled',
  });
}

/** An ASG's tags never reach volumes or interfaces, so the template tags all three. */
function tagData(draft: Draft): LaunchTemplateTagSpecificationRequest[] {
  const tags = instanceTags(draft);
  const inherited = new Map(draft.base.TagSpecifications?.map((entry) => [entry.ResourceType, tagMap(entry.Tags)]));
  for (const kind of ['instance', 'volume', 'network-interface'] as const) {
    inherited.set(kind, { ...inherited.get(kind), ...tags });
  }
  return [...inherited].map(([ResourceType, ofKind]) => ({ ResourceType, Tags: tagList(ofKind) }));
}

const ebsOptimizedOf = ({ spec, base, types }: Draft): boolean | undefined =>
  spec.ebsOptimized ??
  base.EbsOptimized ??
  (spec.adopted ? undefined : types.every(({ EbsInfo }) => EbsInfo?.EbsOptimizedSupport !== 'unsupported'));

export interface TemplateParts {
  zones: Zone[];
  identity: Identity;
  userData?: string;
}

export function templateData(
  draft: ImagedDraft,
  { zones, identity, userData }: TemplateParts,
): RequestLaunchTemplateData {
  const { spec, base, image, site } = draft;
  // EC2 describes the operator of a template, but does not take it back in that form.
  const { Operator: _operator, ...inherited } = base;
  const CpuCredits = spec.cpuCredits ?? base.CreditSpecification?.CpuCredits;
  return compact({
    ...(inherited as RequestLaunchTemplateData),
    InstanceRequirements: undefined,
    ImageId: image.amiType ? undefined : image.pin.id,
    InstanceType: hasTypeInTemplate(draft) ? draft.types[0]?.InstanceType : undefined,
    IamInstanceProfile: identity.profileReference,
    KeyName: planKeyPair(draft)?.KeyName ?? spec.ssh?.keyName ?? base.KeyName,
    ...networkData(draft),
    Placement: placementData(draft, zones),
    BlockDeviceMappings: unlessEmpty(blockDeviceData(draft)),
    EbsOptimized: ebsOptimizedOf(draft),
    MetadataOptions: metadataData(draft),
    Monitoring: spec.detailedMonitoring === undefined ? base.Monitoring : { Enabled: spec.detailedMonitoring },
    CreditSpecification: CpuCredits ? { CpuCredits } : undefined,
    ...processorData(draft),
    UserData: userData,
    TagSpecifications: tagData(draft),
    ...site.reservation.templateData,
  });
}

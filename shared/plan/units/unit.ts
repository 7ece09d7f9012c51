import type { Problem } from '../../spec/problem.ts';
import { tagList } from '../../spec/tags.ts';
import { adoptedUnit, asAdopted } from '../adoption.ts';
import type { ImagedDraft } from '../draft.ts';
import type { Identity } from '../identity/identity.ts';
import { type UnitNames, unitNames } from '../names.ts';
import { groupTags } from '../tags.ts';
import { templateData } from '../template/template-data.ts';
import type { Unit } from '../types.ts';
import { kubeletDiskOf, machinesOf } from '../user-data/machines.ts';
import { renderUserData } from '../user-data/render.ts';
import { asgTags, nodeLabels } from './autoscaler.ts';
import { nodeHash, shapeHash } from './hashes.ts';
import { hasDefaultStrategy, managedInput, managedRelease, managedShape } from './managed.ts';
import { hasDefaultBatch } from './pace.ts';
import { selfManagedParts, selfManagedPurchase, selfManagedShape } from './self-managed.ts';
import type { Share } from './shares.ts';

export interface PlannedUnit {
  unit: Unit;
  problems: Problem[];
  installSteps: string[];
}

function namesFor({ spec, context: { held } }: ImagedDraft, share: Share, shape: string): UnitNames {
  const own = held.find((unit) => unit.key === share.key && unit.shapeHash === shape);
  const isFree = (name: string): boolean => held.every((unit) => unit.name !== name);
  const generation = own ? Number(/-r(\d+)$/.exec(own.name)?.[1] ?? 1) : 1;
  // A group's own name may end like a replacement's, so the plain name is tried first.
  const candidates = [1, generation, ...held.map((_unit, index) => index + 2)];
  const names = candidates.map((number) => unitNames(spec, share.zone?.name, number));
  return names.find(({ unit }) => unit === own?.name) ?? (names.find(({ unit }) => isFree(unit)) as UnitNames);
}

function bootOf(draft: ImagedDraft, share: Share): ReturnType<typeof renderUserData> {
  const { spec, image, cluster, base } = draft;
  const { name, endpoint, certificateAuthority } = cluster.access;
  const { serviceCidr, ipFamily } = cluster;
  const bootstrapsItself = !image.amiType;
  // An adopted managed group's labels and taints stay EKS's to apply, as they were.
  const leavesLabelsToEks = spec.adopted && spec.type === 'managed' && spec.launchTemplate;
  return renderUserData({
    spec: leavesLabelsToEks ? { ...spec, labels: {}, taints: [] } : spec,
    family: image.family,
    bootstrapsItself,
    // The node's version, not the control plane's, whose upgrade must not change the user data.
    cluster: { name, endpoint, certificateAuthority, serviceCidr, ipFamily, version: image.pin.kubernetesVersion },
    labels: leavesLabelsToEks ? {} : nodeLabels(draft, share),
    taints: leavesLabelsToEks ? [] : spec.taints,
    ...machinesOf(draft),
    disk: kubeletDiskOf(draft),
    baseUserData: base.UserData,
  });
}

export function planUnit(draft: ImagedDraft, share: Share, identity: Identity): PlannedUnit {
  const { type } = draft.spec;
  const isManaged = type === 'managed';
  const { userData, digest: userDataDigest, problems, installSteps } = bootOf(draft, share);
  const data = templateData(draft, { zones: share.zones, identity, userData });
  const choices = isManaged ? managedRelease(draft) : selfManagedPurchase(draft, share);
  const hashes = {
    shapeHash: shapeHash({
      type,
      ...(isManaged ? managedShape(draft, share, identity) : selfManagedShape(draft, share)),
    }),
    nodeHash: nodeHash({ data, userDataDigest, choices }),
  };
  const found = adoptedUnit(draft, share.key, hashes.shapeHash);
  const names = found ? { unit: found.name, template: found.templateName } : namesFor(draft, share, hashes.shapeHash);

  const common = {
    key: share.key,
    name: names.unit,
    ...hashes,
    zones: share.zones.map(({ name }) => name),
    instanceTypes: draft.site.typeNames,
    size: share.size,
    launchTemplate: {
      LaunchTemplateName: names.template,
      VersionDescription: hashes.nodeHash,
      LaunchTemplateData: data,
      TagSpecifications: [{ ResourceType: 'launch-template' as const, Tags: tagList(groupTags(draft)) }],
    },
  };
  const unit: Unit = isManaged
    ? {
        type,
        ...common,
        input: managedInput(draft, share, identity, names),
        asgTags: asgTags(draft, share),
        ...(hasDefaultBatch(draft) && { hasDefaultBatch: true }),
        ...(hasDefaultStrategy(draft) && { hasDefaultStrategy: true }),
      }
    : { type, ...common, ...selfManagedParts(draft, share, names) };
  if (!found) return { unit, problems, installSteps };
  // EKS changes a managed group's release without a new version of its template.
  const madeOf = isManaged ? nodeHash({ data, userDataDigest, choices: {} }) : hashes.nodeHash;
  return { unit: asAdopted(draft, unit, found, madeOf), problems, installSteps };
}

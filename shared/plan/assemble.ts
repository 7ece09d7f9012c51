import { policyOf } from '../spec/policy.ts';
import { retainedBy } from './adoption.ts';
import { baseTemplatePin } from './base-template.ts';
import { compact } from './compact.ts';
import type { ImagedDraft } from './draft.ts';
import { efaCount } from './efa/layout.ts';
import { planIdentity } from './identity/identity.ts';
import { devicesOf, nameOf } from './machines/hardware.ts';
import { createdPlacementGroup } from './network/placement.ts';
import { planSecurityGroups } from './network/security-groups.ts';
import { instanceTags } from './tags.ts';
import { planKeyPair } from './template/key-pair.ts';
import type { Plan, Planned } from './types.ts';
import { hasDefaultPace } from './units/pace.ts';
import { sharesOf } from './units/shares.ts';
import { planUnit } from './units/unit.ts';

/** Turns the choices into AWS's inputs. The only problems that arise here are those of user data. */
export function assemble(draft: ImagedDraft): Required<Planned> {
  const { spec, facts, site, types, slots } = draft;
  const identity = planIdentity(draft);
  const shares = sharesOf(draft);
  const planned = shares.map((share) => planUnit(draft, share, identity));
  const placementGroups = shares.flatMap(({ zones }) => createdPlacementGroup(draft, zones) ?? []);

  const plan = compact<Plan>({
    pins: compact({
      image: draft.image.pin,
      ...site.pins,
      baseTemplate: baseTemplatePin(spec, facts.baseTemplate),
      adoption: draft.context.pins.adoption,
    }),
    cluster: draft.cluster.access,
    keyPair: planKeyPair(draft),
    placementGroups: [...new Map(placementGroups.map((group) => [group.GroupName, group])).values()],
    securityGroups: planSecurityGroups(draft),
    role: identity.role,
    instanceProfile: identity.instanceProfile,
    access: identity.access,
    units: planned.map(({ unit }) => unit),
    instanceTags: instanceTags(draft),
    requiresDevices: draft.spec.requireDevices,
    expectedDevices: Object.fromEntries(types.map((type) => [nameOf(type), devicesOf(type, efaCount(slots))])),
    capacity: { ...site.reservation.capacity, canFallBack: site.canFallBack },
    installSteps: planned[0]?.installSteps ?? [],
    size: spec.size,
    policy: compact({ ...policyOf(spec, draft.image.family), hasDefaultPace: hasDefaultPace(draft) }),
    addons: spec.addons,
    annotations: spec.annotations,
    retained: retainedBy(
      draft,
      planned.map(({ unit }) => unit),
    ),
  });
  return { plan, problems: planned.flatMap(({ problems }) => problems) };
}

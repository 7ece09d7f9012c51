import { ownershipTags } from '../spec/ownership.ts';
import { tagList } from '../spec/tags.ts';
import { compact } from './compact.ts';
import type { Draft } from './draft.ts';
import { idOf, isMadeFor } from './names.ts';
import type { AdoptedUnit, Plan, Unit } from './types.ts';

/** In place of a digest, while a group is being adopted: what is live holds, whichever request describes it. */
export const AS_FOUND = 'as-found';

export const holdsFor = (stored: string | undefined, digest: string): boolean =>
  stored === digest || stored === AS_FOUND;

/** The adopted unit that has this key and shape, for as long as the group holds it. */
export function adoptedUnit({ context: { pins, held } }: Draft, key: string, shape: string): AdoptedUnit | undefined {
  const fitting = held.filter((unit) => unit.key === key && holdsFor(unit.shapeHash, shape));
  return pins.adoption?.units.find(({ name }) => fitting.some((unit) => unit.name === name));
}

/** The unit launches from what `adopt` found, and has no template of nodeyard's. */
export const keepsItsSource = ({ asFound }: Unit): boolean => asFound !== undefined && asFound.version === undefined;

function launchingFrom(unit: Unit, { source, withoutTemplate }: AdoptedUnit): Unit {
  if (unit.type === 'managed')
    return { ...unit, input: compact({ ...unit.input, launchTemplate: source, ...withoutTemplate }) };
  const input = structuredClone(unit.input);
  Object.assign(input.LaunchTemplate ?? input.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification ?? {}, {
    LaunchTemplateName: source?.name,
    Version: source?.version,
  });
  return { ...unit, input };
}

/** The strategy has to change before a roll, and no sooner. */
function withFoundStrategy({ spec }: Draft, unit: Unit, { releaseVersion, updateStrategy }: AdoptedUnit): Unit {
  if (unit.type !== 'managed' || spec.update.maxSurge === 0) return unit;
  if (unit.input.releaseVersion && unit.input.releaseVersion !== releaseVersion) return unit;
  return { ...unit, input: { ...unit.input, updateConfig: { ...unit.input.updateConfig, updateStrategy } } };
}

/** An adopted unit stays on its template until the request asks for other nodes. `madeOf` is the hash of those. */
export function asAdopted(draft: Draft, planned: Unit, found: AdoptedUnit, madeOf: string): Unit {
  const { source, templateName, earlierNodes } = found;
  const takesVersions = source?.name === templateName;
  const unit = structuredClone(planned);
  // The template is another's, and gets no more tags than the member role needs to add versions.
  if (!isMadeFor(idOf(draft.spec), templateName)) {
    const Tags = tagList(ownershipTags({ installation: draft.context.installation, groupId: idOf(draft.spec) }));
    unit.launchTemplate.TagSpecifications = [{ ResourceType: 'launch-template', Tags }];
  }
  if (!holdsFor(found.madeOf, madeOf))
    return unit.type === 'managed' && !takesVersions ? { ...unit, needsSuccessor: true } : unit;
  const kept = withFoundStrategy(draft, takesVersions ? unit : launchingFrom(unit, found), found);
  return {
    ...kept,
    asFound: compact({ madeOf, version: takesVersions ? Number(source.version) : undefined, earlierNodes }),
  };
}

/** Of what the group held when it was adopted, all that its request or its nodes' template names. */
export function retainedBy({ spec, context }: Draft, units: Unit[]): Plan['retained'] {
  const text = JSON.stringify([
    spec.launchTemplate,
    units.map(({ launchTemplate }) => launchTemplate.LaunchTemplateData),
  ]);
  const isNamed = (name?: string) => name !== undefined && (text.includes(`"${name}"`) || text.includes(`/${name}"`));
  return context.pins.adoption?.resources.filter(({ name, id }) => isNamed(name) || isNamed(id));
}

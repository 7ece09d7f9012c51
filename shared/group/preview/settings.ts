import { diffAll } from '../../resources/diff.ts';
import { userDataDigest } from '../../resources/template-versions.ts';
import type { Change, FieldChange } from '../../spec/change.ts';
import type { Spec } from '../../spec/request/node-group.ts';

/** The fields that the pipeline acts on itself, and passes to no AWS resource. */
const SETTINGS =
  /^(deletionProtection|requireDevices|set|addons|update|image\.autoUpgrade|capacity\.(waitTimeout|fallback|pool))\b/;

/** Scripts and files may hold secrets. */
function shown(path: string, value: unknown): unknown {
  const isSecret = value !== undefined && path.startsWith('userData');
  return isSecret ? userDataDigest(Buffer.from(JSON.stringify(value)).toString('base64')) : value;
}

export const requestChanges = (earlier: Spec, spec: Spec): FieldChange[] =>
  diffAll(earlier, spec).map(({ path, live, wanted }) => ({
    path,
    live: shown(path, live),
    wanted: shown(path, wanted),
  }));

const unordered = (spec: Spec): string =>
  JSON.stringify(spec, (_, value) => (Array.isArray(value) ? value.map((item) => JSON.stringify(item)).sort() : value));

/** What has changed in the request and shows in no resource. A request that differs never plans as "no changes". */
export function settingsChanges(earlier: Spec, spec: Spec, ofResources: Change[]): Change[] {
  // A list whose order mattered would show in a resource.
  const showsNothing = ofResources.every(({ action }) => action === 'none') && unordered(earlier) !== unordered(spec);
  const fields = requestChanges(earlier, spec).filter(({ path }) => showsNothing || SETTINGS.test(path));
  return fields.length > 0 ? [{ kind: 'settings', name: spec.name, action: 'update', impact: 'in-place', fields }] : [];
}

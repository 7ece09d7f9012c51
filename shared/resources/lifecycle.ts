import type { Change, FieldChange, ResourceKind } from '../spec/change.ts';
import { isOwnedBy } from '../spec/ownership.ts';
import type { Tags } from '../spec/tags.ts';
import { assertOwned, creating, type Scope } from './scope.ts';

/** The whole life of a kind of resource that is found by name and carries tags. */
export interface Lifecycle<Wanted, Live> {
  kind: ResourceKind;
  nameOf(wanted: Wanted): string;
  shown(wanted: Wanted): { input: object; related?: Record<string, unknown> };
  observe(scope: Scope, name: string): Promise<Live | undefined>;
  tagsOf(live: Live): Tags;
  compare(scope: Scope, live: Live, wanted: Wanted): FieldChange[];
  /** Makes the bare resource, with its tags. `update` adds what needs further calls. */
  create(scope: Scope, wanted: Wanted): Promise<Live>;
  update(scope: Scope, live: Live, wanted: Wanted): Promise<void>;
  remove(scope: Scope, live: Live): Promise<void>;
}

export const described = (kind: ResourceKind, name: string): string => `${kind.replaceAll('-', ' ')} ${name}`;

export async function observeOwned<Wanted, Live>(
  scope: Scope,
  lifecycle: Lifecycle<Wanted, Live>,
  name: string,
): Promise<Live | undefined> {
  const live = await lifecycle.observe(scope, name);
  if (live) assertOwned(scope, lifecycle.tagsOf(live), described(lifecycle.kind, name));
  return live;
}

export function changeFor<Wanted, Live>(
  scope: Scope,
  lifecycle: Lifecycle<Wanted, Live>,
  live: Live | undefined,
  wanted: Wanted,
): Change {
  const subject = { kind: lifecycle.kind, name: lifecycle.nameOf(wanted) };
  if (!live) {
    const { input, related } = lifecycle.shown(wanted);
    return { ...subject, action: 'create', input: { ...input }, related };
  }
  const fields = lifecycle.compare(scope, live, wanted);
  return fields.length > 0
    ? { ...subject, action: 'update', impact: 'in-place', fields }
    : { ...subject, action: 'none' };
}

export async function ensureExists<Wanted, Live>(
  scope: Scope,
  lifecycle: Lifecycle<Wanted, Live>,
  wanted: Wanted,
): Promise<Live> {
  const name = lifecycle.nameOf(wanted);
  const live = await observeOwned(scope, lifecycle, name);
  return live ?? creating(described(lifecycle.kind, name), lifecycle.create(scope, wanted));
}

export async function converge<Wanted, Live>(
  scope: Scope,
  lifecycle: Lifecycle<Wanted, Live>,
  wanted: Wanted,
): Promise<Live> {
  const live = await ensureExists(scope, lifecycle, wanted);
  await lifecycle.update(scope, live, wanted);
  return live;
}

/** `kept` is for a resource that is another's, or that others still use. The last two are for units. */
export type Removal = 'removed' | 'missing' | 'kept' | 'deleting' | 'standing';

export async function removeOwned<Wanted, Live>(
  scope: Scope,
  lifecycle: Lifecycle<Wanted, Live>,
  name: string,
): Promise<Removal> {
  const live = await lifecycle.observe(scope, name);
  if (!live) return 'missing';
  if (!isOwnedBy(lifecycle.tagsOf(live), scope.owner)) return 'kept';
  await lifecycle.remove(scope, live);
  return 'removed';
}

import { createHash } from 'node:crypto';
import type { Aws } from '../aws/clients.ts';
import type { ClusterAccess } from '../plan/types.ts';
import { Failure } from '../spec/errors.ts';
import { GROUP_TAG, INSTALLATION_TAG, isOwnedBy, type Owner } from '../spec/ownership.ts';
import type { Tags } from '../spec/tags.ts';

/** Things that others may add to a resource too. The pipeline takes away only those that it once asked for. */
export type Declaration = `${'tag' | 'policy' | 'balancer'} ${string}`;

/** The group whose resources are being read or changed. */
export interface Scope {
  aws: Aws;
  owner: Owner;
  cluster: ClusterAccess;
  /** Differs for each request, and stays the same when a task is repeated. */
  seed: string;
  /** Named by an earlier plan, and not by this one. */
  withdrawn: ReadonlySet<string>;
}

export const wasWithdrawn = ({ withdrawn }: Scope, declaration: Declaration): boolean => withdrawn.has(declaration);

/** 64 hex characters suit EC2 and EKS alike. The SDK's own token would be new on each Lambda retry. */
export const clientToken = ({ owner, seed }: Scope, ...call: unknown[]): string =>
  createHash('sha256')
    .update(JSON.stringify([owner, seed, call]))
    .digest('hex');

/** The message reaches all who may read this group, so it names no other. The resource's tags do. */
function holderIn(tags: Tags, { groupId }: Owner): string {
  if (!tags[GROUP_TAG]) return 'was not made by nodeyard';
  return tags[GROUP_TAG] === groupId
    ? `belongs to ${groupId} of the installation ${tags[INSTALLATION_TAG]}`
    : `belongs to another group, which its tag ${GROUP_TAG} names`;
}

export const NAME_TAKEN_ADVICE =
  'If that is this group, take it over with `nodeyard adopt`. Otherwise give the group another name.';

export function assertOwned({ owner }: Scope, tags: Tags, what: string): void {
  if (isOwnedBy(tags, owner)) return;
  throw new Failure('Conflict', 'NameTaken', `The ${what} exists already and ${holderIn(tags, owner)}.`, {
    nextAction: NAME_TAKEN_ADVICE,
  });
}

/** For a resource that was just made, and that AWS's reads do not show yet. */
export const notVisibleYet = (what: string): Failure =>
  new Failure('Transient', 'NotVisibleYet', `AWS does not show the ${what} yet.`, {
    nextAction: 'Apply the request again.',
  });

/** "Already exists" means look again: the task is repeated, and finds either its own resource or a conflict. */
export async function creating<T>(what: string, call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    throw /AlreadyExists|\.Duplicate|ResourceInUseException/.test((error as Error).name) ? notVisibleYet(what) : error;
  }
}

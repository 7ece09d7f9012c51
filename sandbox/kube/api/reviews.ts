import type { Kube } from '../state.ts';
import { authorize, isAllowed, type User } from './rbac.ts';
import type { Attributes, Route } from './route.ts';

export interface Review {
  spec?: { resourceAttributes?: Attributes; user?: string; groups?: string[] };
}

/** The status for a question about who somebody is or what they may do. Any other request gives `undefined`. */
export function answerReview(kube: Kube, user: User, route: Route, { spec = {} }: Review): object | undefined {
  if (route.resource === 'selfsubjectreviews') return { userInfo: { username: user.name, groups: user.groups } };
  const { resourceAttributes: asked, user: name = '', groups = [] } = spec;
  if (!asked || !route.resource.endsWith('subjectaccessreviews')) return undefined;
  const isAboutAnother = route.resource === 'subjectaccessreviews';
  if (isAboutAnother) authorize(kube, user, route);
  return { allowed: isAllowed(kube, isAboutAnother ? { name, groups } : user, { ...asked, group: asked.group ?? '' }) };
}

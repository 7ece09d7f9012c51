import { problem } from '../../spec/problem.ts';
import { namesNodesById } from '../user-data/node-name.ts';
import type { PlanRule } from './rule.ts';

/** EKS writes a managed group's mapping into aws-auth itself, always for private DNS names. */
export const nodeNamesCanBeAdmitted: PlanRule = (draft, { access }) => {
  const path = namesNodesById(draft);
  if (!path || draft.spec.type !== 'managed' || access?.via !== 'aws-auth') return [];
  const message =
    'Nodes named by instance id need an access entry in a managed group, and this cluster has only aws-auth. ' +
    'Turn on access entries, or set type: self-managed.';
  return [problem('NodeNameNotAdmitted', path, message)];
};

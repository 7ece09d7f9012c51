import { warning } from '../../spec/problem.ts';
import type { AdoptedUnit } from '../types.ts';
import type { PlanRule } from './rule.ts';

/** Each has calls of its own, and some need a role that the pipeline may not pass. */
export const attachmentsEndWithTheirAsg: PlanRule = ({ context: { pins, held }, spec }, { units }) => {
  const isReplaced = ({ name }: AdoptedUnit) =>
    held.some((unit) => unit.name === name) && units.every((unit) => unit.name !== name);
  const replaced = spec.adopted && spec.type === 'self-managed' ? (pins.adoption?.units.filter(isReplaced) ?? []) : [];
  return replaced.map(({ name }) =>
    warning(
      'AttachmentsNotCopied',
      '',
      `Any lifecycle hooks, scaling policies, scheduled actions and notifications of ${name} end with it. Put them on its successor.`,
    ),
  );
};

import type { Problem } from '../../spec/problem.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import type { Draft, ImagedDraft } from '../draft.ts';
import type { Facts } from '../facts.ts';
import type { Plan } from '../types.ts';
import { accessRules } from './access.ts';
import { accountDefaultRules } from './account-defaults.ts';
import { baseTemplateFits } from './base-template.ts';
import { capacityRules } from './capacity.ts';
import { efaRules } from './efa.ts';
import { grantedRightsRules } from './granted-rights.ts';
import { identityRules, roleRules } from './identity.ts';
import { imageRules } from './image.ts';
import { joiningRules } from './joining.ts';
import { keysAreUsable } from './keys.ts';
import { machineRules } from './machines.ts';
import { baseTemplateExists, typesExist } from './names.ts';
import { nodeNamesCanBeAdmitted } from './node-name.ts';
import { placementRules } from './placement.ts';
import { processorRules } from './processor.ts';
import { repairRules } from './repair.ts';
import { subnetRules } from './subnets.ts';
import { tagRules } from './tags.ts';
import { volumeRules } from './volumes.ts';
import { zoneRules } from './zones.ts';

const DRAFT_RULES = [
  ...machineRules,
  ...processorRules,
  ...efaRules,
  ...zoneRules,
  ...subnetRules,
  ...placementRules,
  ...accessRules,
  ...identityRules,
  ...capacityRules,
  ...repairRules,
  baseTemplateFits,
];

const PLAN_RULES = [
  ...joiningRules,
  ...imageRules,
  ...volumeRules,
  keysAreUsable,
  ...accountDefaultRules,
  ...roleRules,
  ...grantedRightsRules,
  ...tagRules,
  nodeNamesCanBeAdmitted,
];

/** What must exist before any choice can be made. */
export const checkNames = (spec: Spec, facts: Facts): Problem[] => [
  ...baseTemplateExists(spec, facts),
  ...typesExist(spec, facts),
];

export const checkDraft = (draft: Draft): Problem[] => DRAFT_RULES.flatMap((rule) => rule(draft));

export const checkImagedDraft = (draft: ImagedDraft, plan: Plan): Problem[] =>
  PLAN_RULES.flatMap((rule) => rule(draft, plan));

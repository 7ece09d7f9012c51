import { ACCELERATOR, CONDITIONS } from '../../spec/conditions.ts';
import { problem, warning } from '../../spec/problem.ts';
import { closest } from '../../spec/request/checking/suggestions.ts';
import type { Rule } from './rule.ts';

const FALLS_THROUGH = 'An override that matches no fault leaves the node to the usual repair, which may terminate it.';

/** A managed group's overrides also go to EKS, which may know conditions that nodeyard does not. */
const overridesCanMatch: Rule = ({ spec: { type, nodeRepair } }) =>
  (typeof nodeRepair === 'object' ? (nodeRepair.overrides ?? []) : []).flatMap(({ condition, reason }, index) => {
    const path = `nodeRepair.overrides[${index}]`;
    if (!CONDITIONS.includes(condition)) {
      const meant = closest(condition, CONDITIONS);
      const advice = meant ? `Did you mean ${meant}?` : `It knows ${CONDITIONS.join(', ')}.`;
      const message = `nodeyard knows no condition ${condition}. ${advice} ${FALLS_THROUGH}`;
      return (type === 'managed' ? warning : problem)('UnknownRepairCondition', `${path}.condition`, message);
    }
    // The agent's reasons are an open list, but those for an Xid have one form.
    const xid = /xid\D?(\d+)/i.exec(reason)?.[1];
    if (!xid || (condition === ACCELERATOR && /^NvidiaXID\d+(Error|Warning)$/.test(reason))) return [];
    const message = `The agent reports that Xid as NvidiaXID${xid}Error, under ${ACCELERATOR}. ${FALLS_THROUGH}`;
    return warning('UnknownRepairReason', `${path}.reason`, message);
  });

export const repairRules: Rule[] = [overridesCanMatch];

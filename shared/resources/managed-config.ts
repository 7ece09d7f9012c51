import type { Nodegroup, Taint, UpdateNodegroupConfigCommandInput } from '@aws-sdk/client-eks';
import type { ManagedUnit } from '../plan/types.ts';
import { EKS_MAX_UNHEALTHY_PERCENT } from '../plan/units/managed.ts';
import type { FieldChange } from '../spec/change.ts';
import { diffAll, diffSets, setFields } from './diff.ts';

export type ConfigPatch = Omit<UpdateNodegroupConfigCommandInput, 'clusterName' | 'nodegroupName'>;

interface Difference {
  fields: FieldChange[];
  patch: ConfigPatch;
}

const orNothing = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

function diffLabels(live: Record<string, string> = {}, wanted: Record<string, string> = {}): Difference {
  const changed = orNothing(Object.entries(wanted).filter(([key, value]) => live[key] !== value));
  const labels = {
    addOrUpdateLabels: changed && Object.fromEntries(changed),
    removeLabels: orNothing(diffSets(Object.keys(live), Object.keys(wanted)).remove),
  };
  return { fields: diffAll(live, wanted, 'labels'), patch: { labels } };
}

const written = ({ key, value, effect }: Taint): string => `${key}${value ? `=${value}` : ''}:${effect}`;

/** A taint is known by its key and effect, so a new value is an update and needs no removal. */
function diffTaints(live: Taint[] = [], wanted: Taint[] = []): Difference {
  const change = diffSets(live.map(written), wanted.map(written));
  const stays = (taint: Taint) => wanted.some(({ key, effect }) => key === taint.key && effect === taint.effect);
  const taints = {
    addOrUpdateTaints: orNothing(wanted.filter((taint) => change.add.includes(written(taint)))),
    removeTaints: orNothing(live.filter((taint) => !stays(taint))),
  };
  return { fields: setFields('taints', change), patch: { taints } };
}

function diffUpdateConfig(
  live: Nodegroup['updateConfig'],
  { input: { updateConfig: wanted }, hasDefaultBatch, hasDefaultStrategy }: ManagedUnit,
  rolls: boolean,
): Difference {
  const filled = (config: Nodegroup['updateConfig']): Nodegroup['updateConfig'] => ({
    ...(config?.maxUnavailablePercentage
      ? { maxUnavailablePercentage: config.maxUnavailablePercentage }
      : { maxUnavailable: config?.maxUnavailable ?? 1 }),
    updateStrategy: config?.updateStrategy ?? 'DEFAULT',
  });
  const fields = diffAll(filled(live), filled(wanted), 'updateConfig');
  const matters =
    rolls ||
    fields.some(({ path }) => !(path === 'updateConfig.updateStrategy' ? hasDefaultStrategy : hasDefaultBatch));
  return { fields: matters ? fields : [], patch: { updateConfig: filled(wanted) } };
}

function diffRepair(live: Nodegroup['nodeRepairConfig'], wanted: Nodegroup['nodeRepairConfig']): Difference {
  const filled = (config: Nodegroup['nodeRepairConfig']) => (config?.enabled ? config : { enabled: false });
  // A group that has EKS's default unstated needs no update for that alone.
  const stated = (config: Nodegroup['nodeRepairConfig']) =>
    config?.enabled && !config.maxUnhealthyNodeThresholdCount
      ? {
          ...config,
          maxUnhealthyNodeThresholdPercentage: config.maxUnhealthyNodeThresholdPercentage ?? EKS_MAX_UNHEALTHY_PERCENT,
        }
      : filled(config);
  return {
    fields: diffAll(stated(live), stated(wanted), 'nodeRepairConfig'),
    patch: { nodeRepairConfig: filled(wanted) },
  };
}

/** What `UpdateNodegroupConfig` would change, sizes aside. */
export function diffConfig(live: Nodegroup, unit: ManagedUnit, rolls: boolean): Difference {
  const { input } = unit;
  const differences = [
    diffLabels(live.labels, input.labels),
    diffTaints(live.taints, input.taints),
    diffUpdateConfig(live.updateConfig, unit, rolls),
    diffRepair(live.nodeRepairConfig, input.nodeRepairConfig),
  ].filter(({ fields }) => fields.length > 0);
  return {
    fields: differences.flatMap(({ fields }) => fields),
    patch: Object.assign({}, ...differences.map(({ patch }) => patch)),
  };
}

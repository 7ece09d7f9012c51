import { mappingAt } from '../../spec/kubelet/pass-through.ts';
import type { ImagedDraft } from '../draft.ts';
import { decodeBase, readToml } from './base-template.ts';
import { baseNodeConfigs } from './kubelet/base-settings.ts';

/**
 * The field, if any, that makes nodes register under their instance id. EKS lets a node register only under the name
 * that its role's mapping gives it, which is otherwise its private DNS name.
 */
export function namesNodesById({ spec: { userData }, base, image }: ImagedDraft): string | undefined {
  const baseText = decodeBase(base.UserData ?? '') ?? '';
  const lastWord = (own: unknown, ofBase: unknown[], wanted: unknown, path: string): string | undefined => {
    if (own !== undefined) return own === wanted ? path : undefined;
    return ofBase.findLast((value) => value !== undefined) === wanted ? 'launchTemplate' : undefined;
  };
  if (image.family === 'al2023') {
    const ofBase = baseNodeConfigs(baseText).map((spec) => mappingAt(spec, 'featureGates').InstanceIdNodeName);
    const path = 'userData.nodeConfig.featureGates.InstanceIdNodeName';
    return lastWord(userData.nodeConfig?.featureGates?.InstanceIdNodeName, ofBase, true, path);
  }
  if (image.family !== 'bottlerocket') return undefined;
  const sourceIn = (settings: unknown): unknown => mappingAt(settings, 'kubernetes')['hostname-override-source'];
  const path = 'userData.bottlerocket.kubernetes["hostname-override-source"]';
  return lastWord(sourceIn(userData.bottlerocket), [sourceIn(readToml(baseText)?.settings)], 'instance-id', path);
}

import { Refusal } from '../../../shared/spec/errors.ts';
import { warning } from '../../../shared/spec/problem.ts';
import type { ApiClient } from '../../client/api-client.ts';
import type { CheckedGroup } from '../../input/check.ts';

type Place = NonNullable<CheckedGroup['spec']>['cluster'];

/** A cluster that does not exist is for the plan to report. */
async function whyClusterRefuses(api: ApiClient, { account, region, name }: Place): Promise<string | undefined> {
  try {
    const { checks } = await api.doctor({ account, region, cluster: name });
    const resultOf = (wanted: string) => checks.find(({ check }) => check === wanted)?.result;
    if (resultOf('cluster') !== 'ok' || resultOf('rbac-addons') === 'ok') return undefined;
    return resultOf('reachability') === 'ok'
      ? `the pipeline may not install add-ons in ${name}. Apply deploy/cluster-rbac-addons.yml there`
      : `the pipeline cannot reach ${name}. Run nodeyard doctor`;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/**
 * No format that is imported can name an add-on, so those of an imported group are what its tool installs unasked.
 * They need rights that are optional, and must not cost a user the group.
 */
export async function dropForbiddenAddons(api: ApiClient, groups: CheckedGroup[]): Promise<void> {
  const concerned = groups.flatMap((group) =>
    group.imported && group.spec?.addons.length ? [{ group, spec: group.spec }] : [],
  );
  if (concerned.length === 0) return;
  const previews = await api.plan(concerned.map(({ group }) => group.request));
  const answers = new Map<string, Promise<string | undefined>>();

  for (const [index, { group, spec }] of concerned.entries()) {
    const lacksPower = previews[index]?.problems.some(
      ({ code, path }) => code === 'PowerNotGranted' && path === 'addons',
    );
    const key = JSON.stringify(spec.cluster);
    if (!lacksPower && !answers.has(key)) answers.set(key, whyClusterRefuses(api, spec.cluster));
    const reason = lacksPower ? 'your grant lacks the power addons. Ask for it' : await answers.get(key);
    if (!reason) continue;
    const message = `The device plugins for ${spec.addons.join(' and ')} are left out, because ${reason}, or install them yourself.`;
    group.findings.push(warning('DevicePluginsLeftOut', '', message));
    delete group.request.addons;
    group.spec = { ...spec, addons: [] };
  }
}

import pMap from 'p-map';
import type * as z from 'zod';
import { authorizePlace, isAllowed } from '../access/authorize.ts';
import { connect } from '../aws/clients.ts';
import { describeCluster } from '../aws/discover/discover.ts';
import type { Host } from '../aws/host.ts';
import type { Submission } from '../group/intake/submission.ts';
import type { AdoptionPage, adoptRequestSchema, FoundGroup } from '../spec/api-adoption.ts';
import { notFound } from '../spec/api-input.ts';
import { API_LIMITS } from '../spec/api-limits.ts';
import { addressOf, groupId } from '../spec/group-id.ts';
import { problem } from '../spec/problem.ts';
import { adoptGroup } from './adopt-group.ts';
import type { Survey } from './survey.ts';
import { surveyCluster } from './survey.ts';

/** API Gateway gives up after 29 s, and the groups that have begun by then need time to end. */
const BEGIN_WITHIN_MS = 15_000;

const AT_ONCE = 25;

function poolOf({ place }: Survey, { owner, nodes }: Survey['pools'][number]): FoundGroup {
  const name = owner.name ?? '';
  const message = `${name} is a node pool of ${owner.tool}, which launches and ends its instances itself.`;
  return {
    id: groupId({ ...place, name }),
    name,
    outcome: 'refused',
    owner,
    nodes,
    units: [],
    notes: [],
    problems: [problem('OwnedByController', '', message)],
  };
}

const nameIn = (request: unknown): string => `${(request as { name?: unknown } | null)?.name}`;

/** Describes a cluster's running groups in order of name, and takes them over, for as long as one call has time. */
export async function adoptCluster(
  host: Host,
  body: z.output<typeof adoptRequestSchema>,
  submission: Submission,
): Promise<AdoptionPage> {
  const deadline = Date.now() + BEGIN_WITHIN_MS;
  const { names, requests = [], after = '', before } = body;
  const { name: cluster, region, account = host.settings.account } = body.cluster;
  authorizePlace(host, submission.caller, 'adopt', { account, region, cluster });
  const aws = connect(host, { account, region }, 'read');
  const survey = await surveyCluster(aws, cluster);
  if (survey.groups.length === 0 && !(await describeCluster(aws, cluster))) {
    throw notFound(
      'ClusterNotFound',
      `Account ${account} has no EKS cluster ${cluster} in ${region}. Check the name, region and account.`,
    );
  }

  const isGranted = ({ id }: { id: string }) => isAllowed(host, submission.caller, 'adopt', addressOf(id));
  const groups = survey.groups.filter(isGranted);
  const pools = survey.pools.map((pool) => poolOf(survey, pool)).filter(isGranted);
  const namesOf = ({ name, units }: { name: string; units: { name: string }[] }) => [
    name,
    ...units.map((unit) => unit.name),
  ];
  const known = new Set([...groups, ...pools].flatMap(namesOf));
  const unknown = names?.filter((name) => !known.has(name)) ?? [];
  if (unknown.length > 0)
    throw notFound(
      'GroupNotFound',
      `The cluster ${cluster} runs no group ${unknown.join(', ')} that you may adopt. To list its groups, name none and add --dry-run.`,
    );

  const isAsked = (group: Parameters<typeof namesOf>[0]) =>
    group.name > after &&
    (before === undefined || group.name < before) &&
    (!names || namesOf(group).some((name) => names.includes(name)));
  const given = new Map(requests.map((request) => [nameIn(request), request]));
  const asked = groups.filter(isAsked);
  const answers = await pMap(
    asked,
    (group, index) =>
      index < API_LIMITS.groupsPerBatch && (index === 0 || Date.now() < deadline)
        ? adoptGroup({ aws, survey, submission }, group, given.get(group.name))
        : undefined,
    { concurrency: AT_ONCE },
  );
  const done = answers.filter((answer) => answer !== undefined);
  return done.length < asked.length
    ? { groups: done, next: done.at(-1)?.name }
    : { groups: [...done, ...pools.filter(({ name }) => before === undefined && (!names || names.includes(name)))] };
}

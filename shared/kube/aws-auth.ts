import { type Document, isSeq, parseDocument, type YAMLMap, type YAMLSeq } from 'yaml';
import type { AccessPlan } from '../plan/types.ts';
import { Failure } from '../spec/errors.ts';
import type { Cluster, KubeCall } from './cluster.ts';
import { editObject, getObject, type ObjectMeta } from './objects.ts';

interface ConfigMap {
  metadata: ObjectMeta;
  data?: Record<string, string>;
}

interface Mapping {
  rolearn?: string;
  username?: string;
  groups?: string[];
}

/** `mapRoles` as a document, so that others' entries keep their order, extra fields and comments. */
interface Roles {
  document: Document;
  list: YAMLSeq<YAMLMap>;
  /** The roles that the pipeline added, and may therefore remove. */
  ours: Set<string>;
}

const CONFIG_MAPS = '/api/v1/namespaces/kube-system/configmaps';
const PATH = `${CONFIG_MAPS}/aws-auth`;
const usernameFor = ({ type }: AccessPlan): string =>
  `system:node:{{${type === 'EC2' ? 'SessionName' : 'EC2PrivateDNSName'}}}`;
/** Stored format. A mapping cannot be tagged, so the config map itself says which ones are ours. */
const OUR_ROLES = 'nodeyard/mapped-roles';

/** The authenticator sees a role by its name alone, so a mapping with a path never matches. */
const withoutPath = (roleArn: string): string => roleArn.replace(/:role\/.*\//, ':role/');

const groupsFor = ({ type }: AccessPlan): string[] => [
  'system:bootstrappers',
  'system:nodes',
  ...(type === 'EC2_WINDOWS' ? ['eks:kube-proxy-windows'] : []),
];

function readRoles(cluster: Cluster, configMap: ConfigMap | undefined): Roles {
  const document: Document = parseDocument(configMap?.data?.mapRoles ?? '');
  if (document.errors.length === 0 && document.toJS() === null) document.contents = document.createNode([]);
  if (document.errors.length > 0 || !isSeq<YAMLMap>(document.contents)) {
    throw new Failure('Invalid', 'AwsAuthUnreadable', `mapRoles in ${cluster.name}'s aws-auth is not a YAML list.`, {
      nextAction: 'Repair it with `kubectl edit configmap aws-auth -n kube-system`, then apply again.',
    });
  }
  const ours = new Set(configMap?.metadata.annotations?.[OUR_ROLES]?.split(' ').filter(Boolean));
  return { document, list: document.contents, ours };
}

/** The authenticator ignores case, and takes the last of several entries for a role. */
function findMapping({ document }: Roles, { roleArn }: AccessPlan): { index: number; mapping?: Mapping } {
  const mappings: (Mapping | null)[] = document.toJS();
  const wanted = withoutPath(roleArn).toLowerCase();
  const index = mappings.findLastIndex((mapping) => mapping?.rolearn?.toLowerCase() === wanted);
  return { index, mapping: mappings[index] ?? undefined };
}

const admitsNodes = (mapping: Mapping | undefined, access: AccessPlan): boolean =>
  mapping?.username === usernameFor(access) && groupsFor(access).every((group) => mapping.groups?.includes(group));

function write(current: ConfigMap | undefined, { document, list, ours }: Roles): KubeCall {
  list.flow = false;
  const annotations = { ...current?.metadata.annotations };
  if (ours.size > 0) annotations[OUR_ROLES] = [...ours].join(' ');
  else delete annotations[OUR_ROLES];
  const body = {
    ...current,
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'aws-auth', ...current?.metadata, annotations },
    data: { ...current?.data, mapRoles: document.toString({ lineWidth: 0 }) },
  };
  return current ? { method: 'PUT', path: PATH, body } : { method: 'POST', path: CONFIG_MAPS, body };
}

/** `undefined` where a mapping is only a precaution, and aws-auth is closed to the pipeline. */
export async function unlessClosed<T>({ precaution }: AccessPlan, work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    const isClosed = error instanceof Failure && ['ClusterAccessDenied', 'ClusterUnreachable'].includes(error.code);
    if (precaution && isClosed) return undefined;
    throw error;
  }
}

export async function hasRoleMapping(cluster: Cluster, access: AccessPlan): Promise<boolean> {
  const roles = readRoles(cluster, await getObject<ConfigMap>(cluster, PATH));
  return admitsNodes(findMapping(roles, access).mapping, access);
}

export function ensureRoleMapping(cluster: Cluster, access: AccessPlan): Promise<void> {
  const rolearn = withoutPath(access.roleArn);
  return editObject<ConfigMap>(cluster, PATH, (current) => {
    const roles = readRoles(cluster, current);
    const { index, mapping } = findMapping(roles, access);
    if (admitsNodes(mapping, access)) return undefined;
    if (mapping && mapping.username !== usernameFor(access)) {
      const message = `aws-auth in ${cluster.name} maps ${rolearn} to the user ${mapping.username}, not to ${usernameFor(access)}.`;
      throw new Failure('Conflict', 'RoleMappedOtherwise', message, {
        nextAction: 'Use another role for the nodes, or remove that mapping.',
      });
    }

    const groups = [...new Set([...(mapping?.groups ?? []), ...groupsFor(access)])];
    if (mapping) {
      roles.document.setIn([index, 'groups'], roles.document.createNode(groups));
    } else {
      roles.document.add(roles.document.createNode({ rolearn, username: usernameFor(access), groups }));
      roles.ours.add(rolearn);
    }
    return write(current, roles);
  });
}

/** Removes a mapping only if the pipeline added it. */
export function removeRoleMapping(cluster: Cluster, access: AccessPlan): Promise<void> {
  const removal = editObject<ConfigMap>(cluster, PATH, (current) => {
    const roles = readRoles(cluster, current);
    if (!roles.ours.delete(withoutPath(access.roleArn))) return undefined;
    const { index, mapping } = findMapping(roles, access);
    if (mapping?.username === usernameFor(access)) roles.list.delete(index);
    return write(current, roles);
  });
  return unlessClosed(access, removal);
}

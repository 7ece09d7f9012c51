import type { Context } from '../aws/context.ts';
import type { Instance } from '../aws/state/compute.ts';
import { own } from '../aws/state/wire.ts';
import type { EksShare } from './boot/bootstrap.ts';
import { BootFailure, KUBELET_STARTED, type Registration } from './boot/kubelet.ts';
import { readUserData } from './boot/read.ts';
import { type Obstacle, obstacleToEks } from './causes/eks.ts';
import { joinWithKubeadm } from './causes/kubeadm.ts';
import { followInstances, nodeOf, register } from './controllers/nodes.ts';
import { settle } from './controllers/settle.ts';
import { openKube } from './open.ts';
import { isReady, type Kube } from './state.ts';

export interface JoinAttempt extends Obstacle {
  /** Set when the instance has become a Ready node of that cluster. */
  cluster?: string;
}

const BOOTED = '[  OK  ] Reached target network-online.target - Network is Online.';

function eksShareOf({ region }: Context, { managed }: Instance): EksShare | undefined {
  const cluster = managed?.bootstrapped ? own(region.clusters, managed.cluster) : undefined;
  if (!cluster) return undefined;
  const { serviceIpv6Cidr, serviceIpv4Cidr = '172.20.0.0/16' } = cluster.kubernetesNetworkConfig;
  return {
    clusterName: cluster.name,
    endpoint: cluster.endpoint,
    certificateAuthority: cluster.certificateAuthority.data,
    serviceCidr: serviceIpv6Cidr ?? serviceIpv4Cidr,
  };
}

/** A node registers first, and is Ready only once its network plugin works. */
function enter(kube: Kube, instance: Instance, registration: Registration): JoinAttempt {
  if (!nodeOf(kube, instance)) register(kube, instance, registration);
  // Only workloads care when a node came. Without them a join must not cost a look at the whole cluster.
  if (kube.state.settings.workloads?.length) settle(kube);
  else followInstances(kube, [nodeOf(kube, instance)?.metadata.name ?? instance.PrivateDnsName]);
  const node = nodeOf(kube, instance);
  return node && isReady(node)
    ? { cluster: kube.name, console: KUBELET_STARTED, retry: false }
    : { console: KUBELET_STARTED, retry: true };
}

function boot(context: Context, instance: Instance): JoinAttempt {
  const family = context.region.images[instance.ImageId]?.family;
  const metadata = { instance_type: instance.InstanceType, zone: instance.Placement.AvailabilityZone };
  const bootstrap = readUserData(instance.userData ?? '', family, eksShareOf(context, instance), metadata);
  if (!bootstrap) return { console: '[  OK  ] Reached target multi-user.target - Multi-User System.', retry: false };
  if ('tokenParameter' in bootstrap) {
    return enter(openKube(context, joinWithKubeadm(context, instance, bootstrap)), instance, bootstrap);
  }
  const kube = openKube(context, bootstrap.clusterName);
  return obstacleToEks(kube, instance, bootstrap) ?? enter(kube, instance, bootstrap);
}

/** An instance joins because its user data, role, access and network are right, and for no other reason. */
export function attemptJoin(context: Context, instance: Instance): JoinAttempt {
  try {
    const attempt = boot(context, instance);
    return { ...attempt, console: `${BOOTED}\n${attempt.console}\n` };
  } catch (error) {
    if (!(error instanceof BootFailure)) throw error;
    return { console: `${BOOTED}\n${error.message}\n`, retry: false };
  }
}

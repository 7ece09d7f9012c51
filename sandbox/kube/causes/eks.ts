import type { Instance } from '../../aws/state/compute.ts';
import type { EksBootstrap } from '../boot/bootstrap.ts';
import { KUBELET_STARTED } from '../boot/kubelet.ts';
import { isWindows } from '../controllers/nodes.ts';
import { admitsNode } from '../principals.ts';
import type { Kube } from '../state.ts';
import { reachesAws, reachesCluster } from './network.ts';
import { roleAllows } from './role.ts';

/** Why an instance has not joined. */
export interface Obstacle {
  /** What the console shows of it. A kubelet that runs and is turned away shows nothing there. */
  console: string;
  /** The node keeps trying, so it joins once the cause is put right. */
  retry: boolean;
}

const minorOf = (version: string): number => Number(version.split('.')[1]);

export function obstacleToEks(kube: Kube, instance: Instance, bootstrap: EksBootstrap): Obstacle | undefined {
  const { context, eks } = kube;
  const { roleName = '' } = instance;
  if (!reachesAws(context, instance)) {
    return { console: 'nodeadm[1619]: SDK DEBUG retrying request EC2/DescribeInstances, attempt 2', retry: true };
  }
  if (!bootstrap.isNamedById && !roleAllows(context, roleName, 'ec2:DescribeInstances')) {
    return {
      console:
        'operation error EC2: DescribeInstances, https response error StatusCode: 403, api error UnauthorizedOperation',
      retry: true,
    };
  }

  const { endpoint = eks?.endpoint, certificateAuthority = eks?.certificateAuthority.data } = bootstrap;
  if (
    !eks ||
    endpoint?.toLowerCase() !== eks.endpoint.toLowerCase() ||
    certificateAuthority !== eks.certificateAuthority.data
  ) {
    return { console: KUBELET_STARTED, retry: false };
  }
  const kubeletVersion = context.region.images[instance.ImageId]?.kubernetesVersion ?? eks.version;
  const lag = minorOf(eks.version) - minorOf(kubeletVersion);
  const isLetIn =
    lag >= 0 &&
    lag <= 3 &&
    roleAllows(context, roleName, 'ecr:BatchGetImage') &&
    reachesCluster(context, instance, eks) &&
    admitsNode(kube, roleName, isWindows(instance), bootstrap.isNamedById);
  return isLetIn ? undefined : { console: KUBELET_STARTED, retry: true };
}

import { createHash, X509Certificate } from 'node:crypto';
import { mayAssume } from '../../aws/assume.ts';
import { arnOf, type Context } from '../../aws/context.ts';
import type { Instance } from '../../aws/state/compute.ts';
import { own } from '../../aws/state/wire.ts';
import { joinFailed, type KubeadmJoin } from '../boot/kubeadm.ts';
import { BootFailure } from '../boot/kubelet.ts';
import { findControlPlane } from '../self-run.ts';
import { maySend, reachesInternet } from './network.ts';
import { roleAllows } from './role.ts';

const DISCOVERY = "error execution phase preflight: couldn't validate the identity of the API Server";

function hashOf(certificateAuthority: string): string {
  const { publicKey } = new X509Certificate(Buffer.from(certificateAuthority, 'base64'));
  return `sha256:${createHash('sha256')
    .update(publicKey.export({ type: 'spki', format: 'der' }))
    .digest('hex')}`;
}

/** The name of the cluster that the install script joins. It runs once, so whatever stops it is a `BootFailure`. */
export function joinWithKubeadm(context: Context, instance: Instance, join: KubeadmJoin): string {
  if (!reachesInternet(context, instance)) {
    throw new BootFailure('E: Unable to locate package conntrack\nnodeyard: step base-packages failed with status 100');
  }
  const { tokenParameter: name } = join;
  if (
    !roleAllows(
      context,
      instance.roleName,
      'ssm:GetParameter',
      arnOf(context, 'ssm', `parameter/${name.replace(/^\//, '')}`),
    )
  ) {
    throw joinFailed('nodeyard: SSM answered AccessDeniedException for the join token');
  }
  if (!own(context.region.parameters, name) && !mayAssume(context, 'Parameters', name)) {
    throw joinFailed('nodeyard: SSM answered ParameterNotFound for the join token');
  }

  const plane = findControlPlane(context, join.endpoint);
  if (
    plane?.context.region !== context.region ||
    !maySend(context, instance, Number(join.endpoint.split(':').at(-1)))
  ) {
    throw joinFailed(`${DISCOVERY}: failed to request the cluster-info ConfigMap: i/o timeout`);
  }
  if (!join.hashes.includes(hashOf(plane.certificateAuthority))) {
    throw joinFailed(
      `${DISCOVERY}: cluster CA found in cluster-info ConfigMap is invalid: none of the public keys are pinned`,
    );
  }
  return plane.name;
}

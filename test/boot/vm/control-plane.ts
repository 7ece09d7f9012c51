import { readFileSync, writeFileSync } from 'node:fs';
import { vi } from 'vitest';
import { peer } from '../../peers/programs.ts';
import { HOST, type Lab, run } from './lab.ts';

export const JOIN_TOKEN = 'abcdef.0123456789abcdef';
export const ENDPOINT = 'kubernetes.example.com';

const asFlags = (options: Record<string, unknown>) =>
  Object.entries(options).map(([name, value]) => `--${name}=${value}`);

/** A real control plane, set up by kubeadm and run as plain processes. */
export async function startControlPlane({ directory, pathOf, start }: Lab) {
  const version = run(peer('kubeadm'), ['version', '-o', 'short']).trim();
  const pki = (name: string) => pathOf(`pki/${name}`);
  const [config, kubeconfig] = [pathOf('cluster.yaml'), pathOf('super-admin.conf')];
  const init = {
    kind: 'InitConfiguration',
    localAPIEndpoint: { advertiseAddress: HOST },
    nodeRegistration: { name: 'control-plane', criSocket: 'unix:///nonexistent.sock' },
    bootstrapTokens: [{ token: JOIN_TOKEN }],
  };
  const cluster = {
    kind: 'ClusterConfiguration',
    kubernetesVersion: version,
    controlPlaneEndpoint: `${HOST}:6443`,
    apiServer: { certSANs: [ENDPOINT] },
  };

  function phase(words: string[], more: object = {}) {
    const documents = [init, { ...cluster, ...more }].map((one) =>
      JSON.stringify({ apiVersion: 'kubeadm.k8s.io/v1beta4', ...one }),
    );
    writeFileSync(config, `---\n${documents.join('\n---\n')}`);
    run(peer('kubeadm'), ['init', 'phase', ...words, '--config', config]);
  }
  const kubectl = (words: string[], input?: string) =>
    run(peer('kubectl'), ['--kubeconfig', kubeconfig, '--cache-dir', pathOf('cache'), ...words], input);

  phase(['certs', 'all'], { certificatesDir: pki('') });
  phase(['kubeconfig', 'super-admin', '--kubeconfig-dir', directory], { certificatesDir: pki('') });
  start('etcd', peer('etcd'), ['--data-dir', pathOf('etcd'), '--unsafe-no-fsync']);
  start(
    'apiserver',
    peer('kube-apiserver'),
    asFlags({
      'advertise-address': HOST,
      'authorization-mode': 'Node,RBAC',
      'client-ca-file': pki('ca.crt'),
      'enable-admission-plugins': 'NodeRestriction',
      'enable-bootstrap-token-auth': true,
      'etcd-servers': 'http://127.0.0.1:2379',
      'kubelet-client-certificate': pki('apiserver-kubelet-client.crt'),
      'kubelet-client-key': pki('apiserver-kubelet-client.key'),
      'kubelet-preferred-address-types': 'InternalIP',
      'service-account-issuer': 'https://kubernetes.default.svc',
      'service-account-key-file': pki('sa.pub'),
      'service-account-signing-key-file': pki('sa.key'),
      'service-cluster-ip-range': '10.96.0.0/12',
      'tls-cert-file': pki('apiserver.crt'),
      'tls-private-key-file': pki('apiserver.key'),
    }),
  );
  await vi.waitFor(() => kubectl(['get', '--raw', '/readyz']), { timeout: 120_000, interval: 1000 });

  const client = { kubeconfig, 'leader-elect': false, 'secure-port': 0 };
  const signing = {
    'cluster-signing-cert-file': pki('ca.crt'),
    'cluster-signing-key-file': pki('ca.key'),
    'root-ca-file': pki('ca.crt'),
  };
  start(
    'controllers',
    peer('kube-controller-manager'),
    asFlags({ ...client, ...signing, controllers: '*,bootstrapsigner' }),
  );
  start('scheduler', peer('kube-scheduler'), asFlags(client));
  phase(['upload-config', 'all', '--kubeconfig', kubeconfig]);
  phase(['bootstrap-token', '--kubeconfig', kubeconfig]);
  kubectl([
    'create',
    'clusterrolebinding',
    'logs',
    '--clusterrole=system:kubelet-api-admin',
    '--user=kube-apiserver-kubelet-client',
  ]);

  return {
    version,
    certificateAuthority: readFileSync(pki('ca.crt'), 'utf8'),
    kubectl,
    list: (...words: string[]) => JSON.parse(kubectl(['get', ...words, '-o', 'json'])).items,
  };
}

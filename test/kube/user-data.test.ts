import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import type { ImageFamily } from '../../sandbox/aws/state/compute.ts';
import { readUserData } from '../../sandbox/kube/boot/read.ts';

const EKS = {
  clusterName: 'ml',
  endpoint: 'https://ml.example',
  certificateAuthority: 'Q0E=',
  serviceCidr: '10.100.0.0/16',
};
const POINTED = { clusterName: 'ml', endpoint: 'https://ml.example', certificateAuthority: 'Q0E=' };
const CLUSTER = { name: 'ml', apiServerEndpoint: EKS.endpoint, certificateAuthority: 'Q0E=', cidr: EKS.serviceCidr };

const read = (family: ImageFamily | undefined, text: string, eks?: typeof EKS) => readUserData(btoa(text), family, eks);
const nodeConfig = (spec: object) => JSON.stringify({ apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig', spec });
const multipart = (type: string, text: string) =>
  `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="B"\n\n--B\nContent-Type: ${type}\n\n${text}\n--B--\n`;

test.each(Object.keys(CLUSTER))('AL2023 does not boot without cluster.%s', (field) => {
  expect(() => read('al2023', nodeConfig({ cluster: { ...CLUSTER, [field]: undefined } }))).toThrow('is missing');
});

test('AL2023 reads gzip, and has no bootstrap.sh', () => {
  expect(
    readUserData(gzipSync(nodeConfig({ cluster: CLUSTER })).toString('base64'), 'al2023', undefined),
  ).toMatchObject(POINTED);
  expect(() => read('al2023', '#!/bin/bash\n/etc/eks/bootstrap.sh ml')).toThrow('could not find NodeConfig');
});

test('EKS merges its share only into multipart user data', () => {
  const flags = nodeConfig({ kubelet: { flags: ['--node-labels=team=research'] } });

  expect(read('al2023', multipart('application/node.eks.aws', flags), EKS)).toMatchObject({
    ...POINTED,
    labels: { team: 'research' },
  });
  expect(() => read('al2023', flags, EKS)).toThrow('non-multipart');
});

test.each([
  ['node.kubernetes.io/lifecycle=spot', true],
  ['topology.kubernetes.io/zone=a', true],
  ['notkubernetes.io/x=y', true],
  ['node-role.kubernetes.io/worker=', false],
  ['k8s.io/x=y', false],
  ['team=-research', false],
])('a kubelet with the label %s starts: %s', (label, starts) => {
  const boot = () => read('al2023', nodeConfig({ cluster: CLUSTER, kubelet: { flags: [`--node-labels=${label}`] } }));

  if (starts) expect(boot()).toMatchObject(POINTED);
  else expect(boot).toThrow('Started kubelet');
});

test("a script's own call of bootstrap.sh is read through its variables, quotes and continued lines", () => {
  const script = `#!/bin/bash
export CLUSTER_NAME=ml LABELS='team=research'
# /etc/eks/bootstrap.sh wrong
sudo /etc/eks/bootstrap.sh "\${CLUSTER_NAME}" --b64-cluster-ca $(cat /ca) \\
  --kubelet-extra-args "--node-labels=$LABELS --register-with-taints=gpu:NoSchedule"`;

  expect(read('ubuntu', script)).toEqual({
    clusterName: 'ml',
    labels: { team: 'research' },
    taints: [{ key: 'gpu', effect: 'NoSchedule' }],
  });
  expect(read('ubuntu', '#!/bin/bash\necho /etc/eks/bootstrap.sh ml')).toBeUndefined();
});

test("Bottlerocket takes TOML alone, with quoted label keys, and the user's keys win over EKS's", () => {
  const labelled = (key: string) => `[settings.kubernetes.node-labels]\n${key} = "a"`;

  expect(read('bottlerocket', labelled('"example.com/team"'), EKS)).toMatchObject({
    labels: { 'example.com/team': 'a' },
  });
  expect(read('bottlerocket', '[settings.kubernetes]\ncluster-name = "other"', EKS)).toMatchObject({
    clusterName: 'other',
  });
  expect(() => read('bottlerocket', labelled('example.team'), EKS)).toThrow('Failed to start');
  expect(() => read('bottlerocket', '#!/bin/bash\necho hello')).toThrow('Error parsing TOML');
});

test('Windows runs only what stands between its tags, and must leave the bootstrap to EKS where EKS has a share', () => {
  const call = `[string]$Script = "$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1"\n& $Script -EKSClusterName 'ml'`;

  expect(read(undefined, `<powershell>\n${call}\n</powershell>`)).toMatchObject({ clusterName: 'ml' });
  expect(read('windows', call)).toBeUndefined();
  expect(() => read('windows', `<powershell>\n${call}\n</powershell>`, EKS)).toThrow('Script produced error output');
});

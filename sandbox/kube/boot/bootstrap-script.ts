import type { EksBootstrap, Reader } from './bootstrap.ts';
import { BootFailure, readFlags, startKubelet } from './kubelet.ts';
import { partsOf, scriptsOf } from './mime.ts';
import { argumentsOf, BASH, ifKnown, optionOf, POWERSHELL, UNKNOWN } from './words.ts';

const SCRIPT_FAILED =
  'cloud-init: cc_scripts_user.py[WARNING]: Failed to run module scripts-user (scripts in /var/lib/cloud/instance/scripts)';

function bootstrapOf(
  words: string[],
  clusterName: string,
  [endpoint, authority, flags]: [string, string, string],
): EksBootstrap {
  const kubeletFlags = optionOf(words, flags)?.replaceAll(UNKNOWN, 'x') ?? '';
  return {
    clusterName,
    endpoint: ifKnown(optionOf(words, endpoint)),
    certificateAuthority: ifKnown(optionOf(words, authority)),
    ...startKubelet(readFlags([kubeletFlags])),
  };
}

/** AL2 and Ubuntu: a script must call /etc/eks/bootstrap.sh, unless EKS appends its own call. */
export const bootstrapScript: Reader = (userData, eks) => {
  const words = argumentsOf(scriptsOf(partsOf(userData, eks !== undefined)), BASH, /^\/etc\/eks\/bootstrap\.sh$/);
  if (!words) return eks && { ...eks, labels: {}, taints: [] };
  const clusterName = words.find((word, index) => !word.startsWith('--') && !words[index - 1]?.startsWith('--'));
  if (!clusterName) throw new BootFailure(`ERROR: cluster name is not defined!\n${SCRIPT_FAILED}`);
  return bootstrapOf(words, clusterName, ['--apiserver-endpoint', '--b64-cluster-ca', '--kubelet-extra-args']);
};

/** EC2Launch runs only what stands between the tags. */
export const windows: Reader = (userData, eks) => {
  const script = /<powershell>(.*)<\/powershell>/s.exec(userData)?.[1] ?? '';
  const words = argumentsOf(script, POWERSHELL, /Start-EKSBootstrap\.ps1$/i);
  if (!words) return eks && { ...eks, labels: {}, taints: [] };
  const clusterName = optionOf(words, '-EKSClusterName');
  if (eks || !clusterName) throw new BootFailure('Error: Script produced error output.');
  return bootstrapOf(words, clusterName, ['-APIServerEndpoint', '-Base64ClusterCA', '-KubeletExtraArgs']);
};

import type { Kubeadm } from '../../../spec/request/kubeadm.ts';
import type { BootInput } from '../../user-data/boot-input.ts';
import { markerOutside, quote } from '../../user-data/shell.ts';
import { FILE_FUNCTIONS } from '../file-steps.ts';
import type { StepBody } from '../step.ts';
import { joinConfiguration } from './join-configuration.ts';
import { FETCH } from './software.ts';

const METADATA = `metadata() {
  session=$(fetch --noproxy '*' -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' http://169.254.169.254/latest/api/token) &&
    fetch --noproxy '*' -H "X-aws-ec2-metadata-token: $session" "http://169.254.169.254/latest/meta-data/$1"
}`;

/**
 * Stock images have no AWS CLI, so curl signs the call. The credentials reach it on standard input, unseen by `ps`.
 * SSM answers 400 to every mistake and to throttling, and only the body tells which.
 */
const readParameter = (region: string): string => String.raw`field() { sed -n "s/.*\"$1\" *: *\"\([^\"]*\)\".*/\1/p"; }
ask_ssm() {
  role=$(metadata iam/security-credentials/) && keys=$(metadata "iam/security-credentials/$role") &&
    domain=$(metadata services/domain) &&
    printf 'user = "%s:%s"\nheader = "X-Amz-Security-Token: %s"\n' \
      "$(field AccessKeyId <<<"$keys")" "$(field SecretAccessKey <<<"$keys")" "$(field Token <<<"$keys")" |
    fetch --no-fail --config - --aws-sigv4 aws:amz:${region}:ssm \
      -H 'Content-Type: application/x-amz-json-1.1' -H 'X-Amz-Target: AmazonSSM.GetParameter' \
      --data "{\"Name\":\"$1\",\"WithDecryption\":true}" "https://ssm.${region}.$domain/"
}
read_parameter() {
  for attempt in 1 2 3 4 5 6; do
    answer=$(ask_ssm "$1") || return
    if [[ $answer == *'"Parameter"'* ]]; then field Value <<<"$answer" | sed 's/\\n$//'; return; fi
    refusal=$(field __type <<<"$answer")
    [[ $refusal == *Throttling* ]] || break
    sleep $((RANDOM % (1 << attempt) + 1))
  done
  say "SSM answered $refusal for the join token" >&2
  return 1
}`;

/** `kubeadm reset` would also empty the directories into which the request has written files. */
const LEAVE_CLUSTER = `leave_cluster() {
  systemctl stop kubelet
  rm -f "$root"/etc/kubernetes/{kubelet.conf,bootstrap-kubelet.conf,pki/ca.crt}
  rm -f "$root"/var/lib/kubelet/{config.yaml,kubeadm-flags.env,{cpu,memory}_manager_state,pki/kubelet{-*.pem,.crt,.key}}
}`;

export function join(input: BootInput, kubeadm: Kubeadm): StepBody {
  const configuration = joinConfiguration(input, kubeadm);
  const marker = markerOutside('NODEYARD_JOIN', configuration);
  const lines = [
    // An image taken from a node carries that node's membership, so the record names the instance.
    'instance=$(metadata instance-id)',
    'joined="$root/var/lib/nodeyard/joined-$instance"',
    'if [ -e "$joined" ] && [ -e "$root/etc/kubernetes/kubelet.conf" ]; then exit 0; fi',
    'instance_type=$(metadata instance-type)',
    'zone=$(metadata placement/availability-zone)',
    `node_ip=$(metadata ${kubeadm.nodeIp === 'ipv6' ? 'ipv6' : 'local-ipv4'})`,
    `node_name=$(metadata local-hostname | cut -d ' ' -f 1)`,
    `token=$(read_parameter ${quote(kubeadm.joinTokenParameter)})`,
    'if [[ ! $token =~ ^[a-z0-9]{6}\\.[a-z0-9]{16}$ ]]; then',
    `  say ${quote(`${kubeadm.joinTokenParameter} does not hold a bootstrap token`)}`,
    '  exit 1',
    'fi',
    `cat >"$work/join.yaml" <<${marker}\n${configuration}${marker}`,
    'if [ -e "$root/etc/kubernetes/kubelet.conf" ] || [ -e "$root/etc/kubernetes/pki/ca.crt" ]; then leave_cluster; fi',
    'on_undo leave_cluster',
    'kubeadm join --config "$work/join.yaml"',
    'put_file "$joined" 0644 </dev/null',
  ];
  return { lines, uses: [...FILE_FUNCTIONS, FETCH, METADATA, LEAVE_CLUSTER, readParameter(input.spec.cluster.region)] };
}

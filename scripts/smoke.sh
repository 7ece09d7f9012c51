#!/usr/bin/env bash
# Takes one node of each kind of group through its life in an existing EKS cluster: with your own AWS credentials, or
# with --target through a deployed stack and the member role. It deletes what it made, also after a failure or Ctrl-C.
# docs/verification.md says what it costs and needs.
set -euo pipefail

target=local account=''
while (($# > 1)); do
  case $1 in
    --target) target=$2 ;;
    --account) account=$2 ;;
    *) break ;;
  esac
  shift 2
done
if (($# < 2 || $# > 3)) || [[ $1 == -* || ($target != local && $target != https://*) ]]; then
  echo "Usage: $0 [--target https://STACK [--account ID]] CLUSTER REGION [INSTANCE_TYPE]" >&2
  exit 2
fi
cluster=$1 region=$2 instance_type=${3:-t3.medium}
program=${NODEYARD_PROGRAM:-$(dirname "${BASH_SOURCE[0]}")/../bin/nodeyard.js}

# On the local target, a home of its own is an installation of its own. A stack holds others' groups too, so only names
# with this prefix are ever deleted.
work=$(mktemp -d "${TMPDIR:-/tmp}/nodeyard-smoke-XXXXXX")
export NODEYARD_HOME=$work/home NODEYARD_TARGET=$target
if [[ $target == local ]]; then export AWS_REGION=$region; fi
prefix=smoke-$RANDOM$RANDOM

nodeyard() { node "$program" "$@"; }

# Prints an expression over the `groups` of the JSON on standard input.
read_groups() { node -p "const { groups } = JSON.parse(require('fs').readFileSync(0)); $1"; }

delete_groups() {
  local ids id failed=0
  ids=$(nodeyard status --name "$prefix-*" --json | read_groups 'groups.map(({ id }) => id).join(" ")') || return 1
  for id in $ids; do nodeyard delete "$id" --yes --force || failed=1; done
  return $failed
}

clean_up() {
  local result=$?
  if [[ -d $NODEYARD_HOME || ($target != local && -f $work/request.json) ]] && ! delete_groups; then
    echo "FAILED: resources may be left. List and delete the groups with NODEYARD_HOME=$NODEYARD_HOME NODEYARD_TARGET=$target. Their names begin with $prefix." >&2
    exit 1
  fi
  rm -rf "$work"
  if ((result == 0)); then echo 'PASSED, and nothing is left.'; else echo 'FAILED, and nothing is left.' >&2; fi
  exit $result
}
trap clean_up EXIT
trap 'exit 130' INT TERM HUP

# The taint keeps the cluster's own workloads off these nodes.
write_request() {
  node - "$prefix-$1" "$1" "$cluster" "$region" "$instance_type" "$2" "$account" >"$work/request.json" <<'JS'
const [name, type, cluster, region, instanceType, round, account] = process.argv.slice(2);
console.log(JSON.stringify({
  apiVersion: 'nodeyard/v1', kind: 'NodeGroup', name, type,
  cluster: { name: cluster, region, account: account || undefined },
  instanceTypes: [instanceType],
  size: { min: 1, max: 2 },
  taints: ['nodeyard-smoke=true:NoSchedule'],
  autoscaler: { enabled: false },
  tags: { round },
}));
JS
}

expect() {
  [[ $2 == "$3" ]] || { echo "$1: expected '$3', found '$2'." >&2; exit 1; }
}

if [[ $target != local ]]; then
  echo '== the member role and the cluster'
  nodeyard doctor --region "$region" --cluster "$cluster" ${account:+--account "$account"}
fi

for type in managed self-managed; do
  for round in create change; do
    echo "== $type: $round"
    write_request "$type" "$round"
    nodeyard apply "$work/request.json"
    expect State "$(nodeyard status "$prefix-$type" --json | read_groups 'groups[0].state')" Ready
    differences='JSON.stringify(groups[0].changes.filter(({ action }) => action !== "none"))'
    expect Differences "$(nodeyard plan "$work/request.json" --json | read_groups "$differences")" '[]'
  done
done

# What nodeyard needs in every cluster: to see whether nodes are Ready, and to drain them.
#
#   kubectl apply -f deploy/cluster-rbac.yml
#
# Every session of the member role is in the group "nodeyard-readers". Only the one that may change the account is the
# user "nodeyard:nodeyard-write". The group "nodeyard" has all rights, for an identity that has no such sessions: a
# kubeadm cluster's token, or your own role with --target local.
apiVersion: v1
kind: List
items:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: nodeyard
    rules:
      - apiGroups: [""]
        resources: [nodes]
        verbs: [get, list, patch]
      - apiGroups: [""]
        resources: [pods]
        verbs: [list]
      - apiGroups: [policy]
        resources: [poddisruptionbudgets]
        verbs: [list]
      - apiGroups: [""]
        resources: [pods/eviction]
        verbs: [create]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: nodeyard
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: nodeyard
    subjects:
      - apiGroup: rbac.authorization.k8s.io
        kind: Group
        name: nodeyard
      - apiGroup: rbac.authorization.k8s.io
        kind: User
        name: nodeyard:nodeyard-write
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: nodeyard-reader
    rules:
      - apiGroups: [""]
        resources: [nodes]
        verbs: [get, list]
      - apiGroups: [""]
        resources: [pods]
        verbs: [list]
      - apiGroups: [policy]
        resources: [poddisruptionbudgets]
        verbs: [list]
      # For `nodeyard doctor`, to ask what the writing session may do.
      - apiGroups: [authorization.k8s.io]
        resources: [subjectaccessreviews]
        verbs: [create]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: nodeyard-reader
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: nodeyard-reader
    subjects:
      - apiGroup: rbac.authorization.k8s.io
        kind: Group
        name: nodeyard-readers

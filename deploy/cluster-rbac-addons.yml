# Optional: only for clusters whose groups name add-ons.
#
# An add-on may hold any kind of object, roles and privileged pods included, so this amounts to administering the
# cluster. Narrow the first rule to the kinds that your add-ons hold if you can. nodeyard never deletes an add-on.
apiVersion: v1
kind: List
items:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: nodeyard-addons
    rules:
      - apiGroups: ["*"]
        resources: ["*"]
        verbs: [get, create, patch]
      # To see whether somebody else has installed a device plugin.
      - apiGroups: [apps]
        resources: [daemonsets]
        verbs: [list]
      # To give an add-on rights that nodeyard does not hold itself.
      - apiGroups: [rbac.authorization.k8s.io]
        resources: [roles, clusterroles]
        verbs: [bind, escalate]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: nodeyard-addons
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: nodeyard-addons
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
      name: nodeyard-addons-reader
    rules:
      - apiGroups: [apps]
        resources: [daemonsets]
        verbs: [list]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: nodeyard-addons-reader
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: nodeyard-addons-reader
    subjects:
      - apiGroup: rbac.authorization.k8s.io
        kind: Group
        name: nodeyard-readers

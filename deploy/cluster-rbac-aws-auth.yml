# Optional: only for a cluster whose authentication mode is CONFIG_MAP.
#
# Whoever can edit aws-auth can make any role an administrator. Prefer to move the cluster to API_AND_CONFIG_MAP,
# where nodeyard uses access entries and does not need this.
apiVersion: v1
kind: List
items:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: nodeyard-aws-auth
      namespace: kube-system
    rules:
      - apiGroups: [""]
        resources: [configmaps]
        resourceNames: [aws-auth]
        verbs: [get, update]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: nodeyard-aws-auth
      namespace: kube-system
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: nodeyard-aws-auth
    subjects:
      - apiGroup: rbac.authorization.k8s.io
        kind: Group
        name: nodeyard
      - apiGroup: rbac.authorization.k8s.io
        kind: User
        name: nodeyard:nodeyard-write
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: nodeyard-aws-auth-reader
      namespace: kube-system
    rules:
      - apiGroups: [""]
        resources: [configmaps]
        resourceNames: [aws-auth]
        verbs: [get]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: nodeyard-aws-auth-reader
      namespace: kube-system
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: nodeyard-aws-auth-reader
    subjects:
      - apiGroup: rbac.authorization.k8s.io
        kind: Group
        name: nodeyard-readers

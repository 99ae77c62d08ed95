# The least that `ecache serve` needs. See ../manual/serve.md.
apiVersion: v1
kind: ServiceAccount
metadata: {name: ecache, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: ecache}
rules:
  - apiGroups: [""]
    resources: [nodes, pods, namespaces, services, replicationcontrollers, persistentvolumes, persistentvolumeclaims]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csidrivers, csinodes, volumeattachments, csistoragecapacities]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/binding]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods]  # To settle a binding whose outcome is unknown.
    verbs: [get]
  - apiGroups: [""]
    resources: [pods/status, persistentvolumes, persistentvolumeclaims]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ecache}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ecache}
subjects:
  - {kind: ServiceAccount, name: ecache, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: ecache, namespace: kube-system}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]  # RBAC cannot limit this verb to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [ecache]  # The --scheduler-name.
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ecache, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ecache}
subjects:
  - {kind: ServiceAccount, name: ecache, namespace: kube-system}

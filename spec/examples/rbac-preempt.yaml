# What `ecache serve --preempt` needs besides rbac.yaml. See ../manual/serve.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: ecache-preempt}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ecache-preempt}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ecache-preempt}
subjects:
  - {kind: ServiceAccount, name: ecache, namespace: kube-system}

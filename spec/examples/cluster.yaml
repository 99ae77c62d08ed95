# Three nodes in two zones, as `kubectl get nodes -o yaml` would show them, cut to what scheduling reads.
apiVersion: v1
kind: NodeList
items:
  - metadata:
      name: node-1
      labels: {kubernetes.io/hostname: node-1, topology.kubernetes.io/zone: a}
    status:
      allocatable: {cpu: 4, memory: 16Gi, pods: 110}
  - metadata:
      name: node-2
      labels: {kubernetes.io/hostname: node-2, topology.kubernetes.io/zone: a}
    status:
      allocatable: {cpu: 4, memory: 16Gi, pods: 110}
  - metadata:
      name: node-3
      labels: {kubernetes.io/hostname: node-3, topology.kubernetes.io/zone: b}
    status:
      allocatable: {cpu: 8, memory: 32Gi, pods: 110}

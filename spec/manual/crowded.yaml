# A full node, and a pod that fits only with --preempt. The batch pod that started last is its victim.
apiVersion: v1
kind: Node
metadata: {name: node-1}
status:
  allocatable: {cpu: 4, memory: 16Gi, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: batch-1}
spec:
  nodeName: node-1
  containers: [{name: job, image: batch, resources: {requests: {cpu: 2}}}]
status: {phase: Running, startTime: "2025-01-31T08:00:00Z"}
---
apiVersion: v1
kind: Pod
metadata: {name: batch-2}
spec:
  nodeName: node-1
  containers: [{name: job, image: batch, resources: {requests: {cpu: 2}}}]
status: {phase: Running, startTime: "2025-01-31T09:00:00Z"}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: serving}
value: 1000
---
apiVersion: v1
kind: Pod
metadata: {name: api}
spec:
  priorityClassName: serving
  containers: [{name: api, image: api, resources: {requests: {cpu: 2}}}]

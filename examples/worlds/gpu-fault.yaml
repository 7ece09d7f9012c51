# A GPU fails in a reservation that has no slot to spare. Its node is cordoned, drained and rebooted, and keeps the slot.
#
#   nodeyard sandbox advance 20m --world examples/worlds/gpu-fault.yaml
#
# With `rebootHeals: false`, the reboot is found not to have helped, and the node is replaced.
CapacityReservations:
  - CapacityReservationId: cr-0a1b2c3d4e5f60718
    InstanceType: p5.48xlarge
    AvailabilityZone: us-east-1a
    TotalInstanceCount: 4
    InstanceMatchCriteria: targeted
Kubernetes:
  - cluster: ml
    workloads:
      - { name: trainer, replicas: 4, onePerNode: true, tolerates: [nvidia.com/gpu] }
---
apiVersion: nodeyard/v1
kind: NodeGroup
name: training
cluster: { name: ml, region: us-east-1 }
type: self-managed
instanceTypes: [p5.48xlarge]
size: { min: 4, max: 4 }
efa: true
addons: [efa, nvidia]
capacity: { reservation: cr-0a1b2c3d4e5f60718 }
nodeRepair: true
---
incidents:
  - { group: training, kind: accelerator-fault, reason: NvidiaXID63Error, afterSeconds: 60, rebootHeals: true }

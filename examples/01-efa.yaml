# Four GPU nodes for distributed training. The zone, the 32 EFAs, their security group, the placement group
# and the NVIDIA image all follow from the instance type.
apiVersion: nodeyard/v1
kind: NodeGroup
name: training
cluster: { name: ml, region: us-east-1 }
instanceTypes: [p5.48xlarge]
size: { min: 0, desired: 4, max: 8 }
efa: true
volumes:
  root: { size: 500 }
labels: { team: research }
addons: [efa, nvidia] # the device plugins, without which no pod can ask for an EFA or a GPU
requireDevices: true # a node counts only once it advertises all of them
taints: ["nvidia.com/gpu=present:NoSchedule"]

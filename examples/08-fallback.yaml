# Scarce GPUs. While the group is empty it tries each zone, then each zone with the older type, and stays
# wherever it first gets nodes.
apiVersion: nodeyard/v1
kind: NodeGroup
name: finetune
cluster: { name: ml, region: us-east-1 }
type: self-managed
instanceTypes: [p5.48xlarge]
size: { min: 0, desired: 2, max: 2 }
efa: true
addons: [efa, nvidia]
zones: [us-east-1a]
capacity:
  fallback:
    zones: [us-east-1b]
    instanceTypes: [p4d.24xlarge]
  waitTimeout: 6h

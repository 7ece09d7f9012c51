# Takes each new image once it is three days old, on weekend nights. To rehearse that:
#
#   nodeyard apply examples/09-patched.yaml --world examples/worlds/weekly-images.yaml
#   nodeyard sandbox advance 17d
#   nodeyard status web --timeline
apiVersion: nodeyard/v1
kind: NodeGroup
name: web
cluster: { name: ml, region: us-east-1 }
instanceTypes: [m6i.large]
size: { min: 2, desired: 3, max: 10 }
image:
  autoUpgrade: { after: 3d }
update:
  window: { days: [Sat, Sun], start: "02:00", duration: 4h, timeZone: Europe/Berlin }

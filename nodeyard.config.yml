# The operator's configuration: docs/configuration.md. The sandbox runs on this file as it is.
# Before you deploy, put your own accounts and roles in place of the example ones.

grants:
  - name: platform
    principals: [arn:aws:iam::111122223333:role/platform-admin]
    actions: ["*"]
    accounts: ["*"]
    powers: ["*"]

  - name: research-team
    principals: [arn:aws:iam::444455556666:role/research-*]
    actions: [apply, scale, upgrade, delete]
    accounts: ["444455556666"]
    regions: [us-east-1, us-west-2]
    clusters: [research-*]
    maxNodes: 32
    powers: [reservations]
    reservations: [pool=research]

  # Whoever may put events on the bus from this account holds this grant.
  - name: account-factory
    eventSenders: ["111122223333"]
    actions: [vend, apply]
    accounts: ["*"]
    maxNodes: 100
    powers: [network, reservations]

# The first blueprint that matches a new account is built there.
blueprints:
  - name: research
    match:
      organizationalUnits: [Research]
    defaults:
      cluster: { name: main, region: us-east-1 }
      labels: { account: "{{account.slug}}" }
      tags: { account-name: "{{account.name}}" }
      nodeRepair: true
    groups:
      - name: system
        instanceTypes: [m6i.large]
        size: { min: 2, max: 4 }
      - name: training
        instanceTypes: [p5.48xlarge]
        efa: true
        size: { min: 0, max: 8 }
        taints: ["nvidia.com/gpu=present:NoSchedule"]

  - name: general
    match:
      accountNames: ["*"]
    defaults:
      cluster: { name: main, region: us-east-1 }
      tags: { account-name: "{{account.name}}" }
      nodeRepair: true
    groups:
      - name: system
        instanceTypes: [m6i.large]
        size: { min: 2, max: 4 }

limits:
  concurrency: 10
  # Fits the quotas of a new account. docs/deploying.md lists those to raise for more.
  runsInFlight: 25
  vendingWait: 24h

# The key of a function is the name of its file, and the name by which state machines and stack/roles.yml know it.
deadLetters: &deadLetters { Fn::GetAtt: [DeadLetters, Arn] }
asynchronous: &asynchronous
  destinations:
    onFailure: { type: sqs, arn: *deadLetters }
onDefaultBus: &onDefaultBus
  deadLetterQueueArn: *deadLetters
onOwnBus: &onOwnBus
  eventBus: { Ref: EventBus }
  deadLetterQueueArn: *deadLetters

functions:
  # Ways in
  api:
    handler: functions/triggers/api.handler
    timeout: 29
    events:
      - http: { method: any, path: "/{proxy+}", authorizer: aws_iam }
  requested:
    <<: *asynchronous
    handler: functions/triggers/requested.handler
    events:
      - eventBridge:
          <<: *onOwnBus
          pattern: { detail-type: [NodeGroup Requested] }
  vending:
    <<: *asynchronous
    handler: functions/triggers/vending.handler
    events:
      - eventBridge:
          <<: *onOwnBus
          pattern:
            source: [aws.controltower]
            detail-type: [AWS Service Event via CloudTrail]
            detail: { eventName: [CreateManagedAccount] }
      - eventBridge:
          <<: *onOwnBus
          pattern:
            source: [aws.organizations]
            detail-type: [AWS Service Event via CloudTrail]
            detail: { eventName: [CreateAccountResult] }
      - eventBridge:
          <<: *onOwnBus
          pattern: { detail-type: [Account Vended] }
  capacity-events:
    <<: *asynchronous
    handler: functions/triggers/capacity-events.handler
    events:
      - eventBridge:
          <<: *onOwnBus
          pattern:
            source: [aws.ec2]
            detail-type:
              - Capacity Block Delivered
              - Capacity Block Reservation Delivered
              - Capacity Block Expiration Warning
              - Capacity Block Reservation Expiration Warning
              - EC2 Capacity Reservation Instance Interruption Warning
              - EC2 Capacity Reservation Active
              - EC2 Capacity Reservation Expired
  node-events:
    <<: *asynchronous
    handler: functions/triggers/node-events.handler
    events:
      - eventBridge:
          <<: *onOwnBus
          pattern:
            source: [aws.ec2]
            detail-type: [EC2 Spot Instance Interruption Warning, EC2 Instance Rebalance Recommendation]
      - eventBridge:
          <<: *onOwnBus
          pattern:
            source: [aws.autoscaling]
            detail-type: [EC2 Instance-terminate Lifecycle Action]
            detail: { LifecycleHookName: [nodeyard-drain] }
      - eventBridge:
          <<: *onOwnBus
          pattern:
            source: [aws.health]
            detail-type: [AWS Health Event]
            detail: { service: [EC2], eventTypeCategory: [scheduledChange] }
  # A schedule needs no dead letters: the next run does the same work.
  rebalance-schedule:
    handler: functions/triggers/rebalance-schedule.handler
    events:
      - schedule: rate(15 minutes)

  # Recovery
  sweeper:
    handler: functions/triggers/sweeper.handler
    timeout: 280
    events:
      - schedule: rate(5 minutes)
  recover:
    <<: *asynchronous
    handler: functions/triggers/recover.handler
    events:
      - eventBridge:
          <<: *onDefaultBus
          pattern:
            source: [aws.states]
            detail-type: [Step Functions Execution Status Change]
            detail:
              status: [SUCCEEDED, FAILED, TIMED_OUT, ABORTED]
              stateMachineArn: [{ Ref: ProvisionMachine }, { Ref: TeardownMachine }]
  fleet-ended:
    <<: *asynchronous
    handler: functions/triggers/fleet-ended.handler
    events:
      - eventBridge:
          <<: *onDefaultBus
          pattern:
            source: [aws.states]
            detail-type: [Step Functions Execution Status Change]
            detail:
              status: [FAILED, TIMED_OUT, ABORTED]
              stateMachineArn: [{ Ref: FleetMachine }]
  healer-ended:
    <<: *asynchronous
    handler: functions/triggers/healer-ended.handler
    events:
      - eventBridge:
          <<: *onDefaultBus
          pattern:
            source: [aws.states]
            detail-type: [Step Functions Execution Status Change]
            detail:
              status: [FAILED, TIMED_OUT, ABORTED]
              stateMachineArn: [{ Ref: HealMachine }]

  # heal
  heal: { handler: functions/tasks/heal.handler }

  # provision and teardown
  validate: { handler: functions/tasks/validate.handler }
  transfer: { handler: functions/tasks/transfer.handler }
  placement-group: { handler: functions/tasks/placement-group.handler }
  security-groups: { handler: functions/tasks/security-groups.handler }
  node-identity: { handler: functions/tasks/node-identity.handler }
  launch-template: { handler: functions/tasks/launch-template.handler }
  managed-node-group: { handler: functions/tasks/managed-node-group.handler }
  auto-scaling-group: { handler: functions/tasks/auto-scaling-group.handler }
  addons: { handler: functions/tasks/addons.handler }
  replace-nodes: { handler: functions/tasks/replace-nodes.handler }
  wait-for-nodes: { handler: functions/tasks/wait-for-nodes.handler }
  retire-old: { handler: functions/tasks/retire-old.handler }
  next-fallback: { handler: functions/tasks/next-fallback.handler }
  roll-back: { handler: functions/tasks/roll-back.handler }
  clean-up: { handler: functions/tasks/clean-up.handler }
  drain: { handler: functions/tasks/drain.handler }
  remove-resources: { handler: functions/tasks/remove-resources.handler }
  finish: { handler: functions/tasks/finish.handler }
  hand-over: { handler: functions/tasks/hand-over.handler }
  record-failure: { handler: functions/tasks/record-failure.handler }

  # fleet
  fleet-observe: { handler: functions/tasks/fleet-observe.handler }
  fleet-submit: { handler: functions/tasks/fleet-submit.handler, timeout: 300 }
  fleet-wait: { handler: functions/tasks/fleet-wait.handler }
  fleet-park: { handler: functions/tasks/fleet-park.handler }
  fleet-continue: { handler: functions/tasks/fleet-continue.handler }
  fleet-finish: { handler: functions/tasks/fleet-finish.handler }

  # rebalance
  rebalance-begin: { handler: functions/tasks/rebalance-begin.handler }
  rebalance-survey: { handler: functions/tasks/rebalance-survey.handler, timeout: 120 }
  rebalance-decide: { handler: functions/tasks/rebalance-decide.handler, timeout: 120 }
  rebalance-act: { handler: functions/tasks/rebalance-act.handler, timeout: 300 }
  rebalance-watch: { handler: functions/tasks/rebalance-watch.handler }
  rebalance-report: { handler: functions/tasks/rebalance-report.handler }

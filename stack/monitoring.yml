rings: &rings
  AlarmActions: [{ Ref: Alarms }]
  EvaluationPeriods: 1
  Threshold: 0
  ComparisonOperator: GreaterThanThreshold
  TreatMissingData: notBreaching

alarm: &alarm
  <<: *rings
  Period: 300
  Statistic: Sum

service: &service { Name: service, Value: "${self:custom.prefix}" }
table: &table { Name: TableName, Value: { Ref: Table } }
sums: &sums { Period: 300, Stat: Sum }
failures: &failures { Namespace: nodeyard, MetricName: Failures }

pipelineMetric: &pipelineMetric
  Namespace: nodeyard
  Dimensions: [*service]

template:
  Resources:
    Alarms:
      Type: AWS::SNS::Topic
      Properties:
        TopicName: ${self:custom.prefix}-alarms

    DeadLettersAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *alarm
        AlarmDescription: An event was not handled. docs/deploying.md says how to replay it.
        Namespace: AWS/SQS
        MetricName: ApproximateNumberOfMessagesVisible
        Dimensions: [{ Name: QueueName, Value: { Fn::GetAtt: [DeadLetters, QueueName] } }]
        Statistic: Maximum

    ApiErrorsAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *alarm
        AlarmDescription: The API has answered with server errors for ten minutes.
        Namespace: AWS/ApiGateway
        MetricName: 5XXError
        Dimensions: [{ Name: ApiName, Value: "${sls:stage}-nodeyard" }]
        EvaluationPeriods: 2

    SweeperSilentAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: [*alarm, *pipelineMetric]
        AlarmDescription: The sweeper has not reported for half an hour, so lost runs are not being recovered.
        MetricName: RunsInFlight
        Statistic: SampleCount
        Period: 1800
        Threshold: 1
        ComparisonOperator: LessThanThreshold
        TreatMissingData: breaching

    OrphansAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: [*alarm, *pipelineMetric]
        AlarmDescription: Resources carry this installation's tags, but no group claims them. The sweeper's log names them.
        MetricName: OrphanedResources
        Period: 3600

    SkippedWorkAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: [*alarm, *pipelineMetric]
        AlarmDescription: The sweeper has skipped a group, an account or a fleet. Its log names each.
        MetricName: SkippedWork

    # An alarm cannot search, so it names each class.
    RequestsFailedAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *rings
        AlarmDescription: A request did not get what it asked for. `nodeyard status` gives the cause.
        Metrics:
          - { Id: total, Expression: SUM(METRICS()) }
          - Id: transient
            ReturnData: false
            MetricStat:
              <<: *sums
              Metric: { <<: *failures, Dimensions: [*service, { Name: class, Value: Transient }] }
          - Id: capacity
            ReturnData: false
            MetricStat:
              <<: *sums
              Metric: { <<: *failures, Dimensions: [*service, { Name: class, Value: Capacity }] }
          - Id: quota
            ReturnData: false
            MetricStat:
              <<: *sums
              Metric: { <<: *failures, Dimensions: [*service, { Name: class, Value: Quota }] }
          - Id: denied
            ReturnData: false
            MetricStat:
              <<: *sums
              Metric: { <<: *failures, Dimensions: [*service, { Name: class, Value: Denied }] }
          - Id: invalid
            ReturnData: false
            MetricStat:
              <<: *sums
              Metric: { <<: *failures, Dimensions: [*service, { Name: class, Value: Invalid }] }
          - Id: conflict
            ReturnData: false
            MetricStat:
              <<: *sums
              Metric: { <<: *failures, Dimensions: [*service, { Name: class, Value: Conflict }] }

    # A burst is retried, so these three ring once throttling has lasted for ten minutes.
    LambdaThrottledAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *alarm
        AlarmDescription: The account is out of Lambda concurrency. Raise the quota, or lower limits.runsInFlight.
        Namespace: AWS/Lambda
        MetricName: Throttles
        EvaluationPeriods: 2

    TransitionsThrottledAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *alarm
        AlarmDescription: Step Functions is holding back state transitions. Raise the quota, or lower limits.runsInFlight.
        Namespace: AWS/States
        MetricName: ThrottledEvents
        Dimensions: [{ Name: ServiceMetric, Value: StateTransition }]
        EvaluationPeriods: 2

    TableThrottledAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *rings
        AlarmDescription: DynamoDB is throttling the table or an index. Lower limits.runsInFlight.
        EvaluationPeriods: 2
        Metrics:
          - { Id: total, Expression: SUM(METRICS()) }
          - Id: reads
            ReturnData: false
            MetricStat:
              <<: *sums
              Metric:
                Namespace: AWS/DynamoDB
                MetricName: ReadThrottleEvents
                Dimensions: [*table]
          - Id: writes
            ReturnData: false
            MetricStat:
              <<: *sums
              Metric:
                Namespace: AWS/DynamoDB
                MetricName: WriteThrottleEvents
                Dimensions: [*table]
          - Id: listWrites
            ReturnData: false
            MetricStat:
              <<: *sums
              Metric:
                Namespace: AWS/DynamoDB
                MetricName: WriteThrottleEvents
                Dimensions: [*table, { Name: GlobalSecondaryIndexName, Value: byList }]
          - Id: dueWrites
            ReturnData: false
            MetricStat:
              <<: *sums
              Metric:
                Namespace: AWS/DynamoDB
                MetricName: WriteThrottleEvents
                Dimensions: [*table, { Name: GlobalSecondaryIndexName, Value: byDue }]

    ProvisionFailedAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: &executionsFailed
          <<: *alarm
          Namespace: AWS/States
          MetricName: ExecutionsFailed
        AlarmDescription: A group was not created or changed. `nodeyard status` gives the cause.
        Dimensions: [{ Name: StateMachineArn, Value: { Ref: ProvisionMachine } }]

    TeardownFailedAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *executionsFailed
        AlarmDescription: A group was not deleted. `nodeyard status` gives the cause.
        Dimensions: [{ Name: StateMachineArn, Value: { Ref: TeardownMachine } }]

    FleetFailedAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *executionsFailed
        AlarmDescription: A fleet run failed.
        Dimensions: [{ Name: StateMachineArn, Value: { Ref: FleetMachine } }]

    RebalanceFailedAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *executionsFailed
        AlarmDescription: A rebalancing run failed.
        Dimensions: [{ Name: StateMachineArn, Value: { Ref: RebalanceMachine } }]

    HealFailedAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *executionsFailed
        AlarmDescription: A group's interrupted or sick nodes could not be seen to. The log of the function heal says why.
        Dimensions: [{ Name: StateMachineArn, Value: { Ref: HealMachine } }]

    SickNodesAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: [*alarm, *pipelineMetric]
        AlarmDescription: Some node or other has been sick for an hour. `nodeyard status` names each, and what its repair waits for.
        MetricName: SickNodes
        Statistic: Minimum
        Period: 600
        EvaluationPeriods: 6

    Dashboard:
      Type: AWS::CloudWatch::Dashboard
      Properties:
        DashboardName: { Fn::Sub: "${self:custom.prefix}-${AWS::Region}" }
        DashboardBody:
          Fn::Sub: |
            {"widgets": [
              {"type": "metric", "width": 8, "properties": {"title": "Time to Ready", "region": "${AWS::Region}", "metrics": [
                ["nodeyard", "TimeToReady", "service", "${self:custom.prefix}", {"stat": "p50"}],
                ["nodeyard", "TimeToReady", "service", "${self:custom.prefix}", {"stat": "p95"}]]}},
              {"type": "metric", "width": 8, "properties": {"title": "Failures by class", "region": "${AWS::Region}", "stacked": true, "metrics": [
                [{"expression": "SEARCH('{nodeyard,class,service} MetricName=\"Failures\" service=\"${self:custom.prefix}\"', 'Sum', 300)", "id": "failures"}]]}},
              {"type": "metric", "width": 8, "properties": {"title": "Runs in flight", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
                ["nodeyard", "RunsInFlight", "service", "${self:custom.prefix}"],
                ["nodeyard", "RunsQueued", "service", "${self:custom.prefix}"],
                ["nodeyard", "SkippedWork", "service", "${self:custom.prefix}"]]}},
              {"type": "metric", "width": 8, "properties": {"title": "Sick nodes, drift and orphans", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
                ["nodeyard", "SickNodes", "service", "${self:custom.prefix}"],
                ["nodeyard", "DriftedGroups", "service", "${self:custom.prefix}"],
                ["nodeyard", "OrphanedResources", "service", "${self:custom.prefix}"]]}},
              {"type": "metric", "width": 8, "properties": {"title": "Reservations", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
                ["nodeyard", "IdleSlots", "service", "${self:custom.prefix}"],
                ["nodeyard", "IdleSlotHours", "service", "${self:custom.prefix}"],
                ["nodeyard", "NodesPaidTwice", "service", "${self:custom.prefix}"],
                ["nodeyard", "ReservationsEndingSoon", "service", "${self:custom.prefix}"]]}},
              {"type": "metric", "width": 8, "properties": {"title": "Reservations, in dollars an hour at list prices", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
                ["nodeyard", "IdleCostHourly", "service", "${self:custom.prefix}"],
                ["nodeyard", "PaidTwiceCostHourly", "service", "${self:custom.prefix}"],
                ["nodeyard", "RecoveredCostHourly", "service", "${self:custom.prefix}"]]}},
              {"type": "metric", "width": 8, "properties": {"title": "Idle dollars a day, at list prices", "region": "${AWS::Region}", "stat": "Sum", "period": 86400, "metrics": [
                ["nodeyard", "IdleCost", "service", "${self:custom.prefix}"]]}},
              {"type": "metric", "width": 8, "properties": {"title": "API", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
                ["AWS/ApiGateway", "Count", "ApiName", "${sls:stage}-nodeyard"],
                ["AWS/ApiGateway", "4XXError", "ApiName", "${sls:stage}-nodeyard"],
                ["AWS/ApiGateway", "5XXError", "ApiName", "${sls:stage}-nodeyard"]]}}
            ]}

  Outputs:
    AlarmTopicArn:
      Description: Subscribe to this topic to hear of alarms
      Value: { Ref: Alarms }

Comment: Surveys reservations, decides who gets their slots, acts, and looks again until nothing is left to do.
StartAt: Coalescing?
TimeoutSeconds: 10800
States:
  Coalescing?:
    Type: Choice
    Choices:
      - { Variable: $.waitSeconds, IsPresent: true, Next: AwaitMoreEvents }
    Default: Begin
  AwaitMoreEvents: { Type: Wait, SecondsPath: $.waitSeconds, Next: Begin }

  Begin:
    Type: Task
    Resource: { "Fn::GetAtt": [rebalance-begin, Arn] }
    TimeoutSeconds: 130
    Retry: &retry
      - ErrorEquals:
          - Transient
          - Lambda.ServiceException
          - Lambda.AWSLambdaException
          - Lambda.SdkClientException
          - Lambda.ClientExecutionTimeoutException
          - Lambda.TooManyRequestsException
          - Lambda.Unknown
          - Sandbox.Timedout
          - States.Timeout
        IntervalSeconds: 2
        BackoffRate: 2
        MaxDelaySeconds: 60
        MaxAttempts: 10
        JitterStrategy: FULL
      # A function in a VPC takes minutes to get its network interface back.
      - ErrorEquals: [Lambda.ResourceNotReadyException, Lambda.ENINotReadyException, Lambda.EC2ThrottledException]
        IntervalSeconds: 15
        BackoffRate: 1.5
        MaxDelaySeconds: 120
        MaxAttempts: 10
    Catch: &recordFailure
      - { ErrorEquals: [States.ALL], ResultPath: $.error, Next: RecordFailure }
    Next: SurveyAccounts

  SurveyAccounts:
    Type: Map
    ItemsPath: $.batches
    ItemSelector: { id.$: $.id, round.$: $.round, correlationId.$: $.correlationId, batch.$: $$.Map.Item.Value }
    MaxConcurrency: 10
    ItemProcessor:
      StartAt: SurveyBatch
      States:
        SurveyBatch:
          Type: Task
          Resource: { "Fn::GetAtt": [rebalance-survey, Arn] }
          TimeoutSeconds: 130
          Retry: *retry
          # Decide reports the accounts of a batch that left no survey as unreachable.
          Catch:
            - { ErrorEquals: [States.ALL], Next: SkipBatch }
          End: true
        SkipBatch:
          Type: Pass
          Result: {}
          End: true
    ResultPath: null
    Next: Decide

  Decide:
    Type: Task
    Resource: { "Fn::GetAtt": [rebalance-decide, Arn] }
    TimeoutSeconds: 130
    Retry: *retry
    Catch: *recordFailure
    Next: WhatNext

  WhatNext:
    Type: Choice
    Choices:
      - { Variable: $.next, StringEquals: survey, Next: SurveyAccounts }
      - { Variable: $.next, StringEquals: act, Next: Act }
      - { Variable: $.next, StringEquals: wait, Next: WaitForGroups }
    Default: Report

  Act:
    Type: Task
    Resource: { "Fn::GetAtt": [rebalance-act, Arn] }
    TimeoutSeconds: 310
    Retry: *retry
    Catch: *recordFailure
    Next: WhatNext

  WaitForGroups:
    Type: Wait
    Seconds: 30
    Next: WatchGroups

  WatchGroups:
    Type: Task
    Resource: { "Fn::GetAtt": [rebalance-watch, Arn] }
    TimeoutSeconds: 130
    Retry: *retry
    Catch: *recordFailure
    Next: WhatNext

  Report:
    Type: Task
    Resource: { "Fn::GetAtt": [rebalance-report, Arn] }
    TimeoutSeconds: 130
    Retry: *retry
    Catch: *recordFailure
    End: true

  RecordFailure:
    Type: Task
    Resource: { "Fn::GetAtt": [rebalance-report, Arn] }
    TimeoutSeconds: 130
    Retry: *retry
    Next: Failed

  Failed:
    Type: Fail
    Error: RebalanceFailed
    Cause: The run's report names the cause.

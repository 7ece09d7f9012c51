Comment: Takes many groups through intake, wave by wave, and sums up how they fared.
StartAt: ObserveGroups
States:
  ObserveGroups:
    Type: Task
    Resource: { "Fn::GetAtt": [fleet-observe, Arn] }
    TimeoutSeconds: 310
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
    Next: WhatNext

  WhatNext:
    Type: Choice
    Choices:
      - { Variable: $.next, StringEquals: finish, Next: SumUp }
      - { Variable: $.next, StringEquals: park, Next: ParkUntilUnfrozen }
      - { Variable: $.next, StringEquals: stop, Next: TakenOver }
      # A round is up to 15 history events, and 48 if its tasks use up their retries. An execution may have 25,000.
      - { Variable: $.round, NumericGreaterThanEquals: 500, Next: ContinueInNewExecution }
      - { Variable: $.next, StringEquals: submit, Next: SubmitGroups }
      - { Variable: $.next, StringEquals: back-off, Next: BackOff }
    Default: WaitForGroups

  SubmitGroups:
    Type: Task
    Resource: { "Fn::GetAtt": [fleet-submit, Arn] }
    TimeoutSeconds: 310
    Retry: *retry
    Next: WhatNext

  # The end of a group's run ends this wait. The time-out is for a group that parks or pauses, and for a lost call.
  WaitForGroups:
    Type: Task
    Resource: arn:${AWS::Partition}:states:::lambda:invoke.waitForTaskToken
    Parameters:
      FunctionName: { "Fn::GetAtt": [fleet-wait, Arn] }
      Payload: { fleetId.$: $.fleetId, correlationId.$: $.correlationId, token.$: $$.Task.Token }
    TimeoutSeconds: 30
    ResultPath: null
    Catch:
      - { ErrorEquals: [States.Timeout], ResultPath: null, Next: ObserveGroups }
      - { ErrorEquals: [States.ALL], ResultPath: null, Next: BackOff }
    Next: ObserveGroups

  BackOff:
    Type: Wait
    Seconds: 15
    Next: ObserveGroups

  SumUp:
    Type: Task
    Resource: { "Fn::GetAtt": [fleet-finish, Arn] }
    TimeoutSeconds: 70
    Retry: *retry
    End: true

  ParkUntilUnfrozen:
    Type: Task
    Resource: { "Fn::GetAtt": [fleet-park, Arn] }
    TimeoutSeconds: 70
    Retry: *retry
    End: true

  ContinueInNewExecution:
    Type: Task
    Resource: { "Fn::GetAtt": [fleet-continue, Arn] }
    TimeoutSeconds: 70
    Retry: *retry
    End: true

  TakenOver:
    Type: Succeed

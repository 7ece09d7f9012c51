Comment: Drains the nodes that AWS takes from a group, and repairs its sick ones, beside any request.
StartAt: Await
States:
  Await: { Type: Wait, SecondsPath: $.waitSeconds, Next: Heal }

  Heal:
    Comment: Observe, decide and execute, for the nodes that are interrupted or sick.
    Type: Task
    Resource: { "Fn::GetAtt": [heal, Arn] }
    TimeoutSeconds: 90
    Retry:
      # Sooner than in the other machines, since a warning gives two minutes.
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
        IntervalSeconds: 1
        BackoffRate: 1.5
        MaxDelaySeconds: 30
        MaxAttempts: 12
        JitterStrategy: FULL
      # A function in a VPC takes minutes to get its network interface back.
      - ErrorEquals: [Lambda.ResourceNotReadyException, Lambda.ENINotReadyException, Lambda.EC2ThrottledException]
        IntervalSeconds: 15
        BackoffRate: 1.5
        MaxDelaySeconds: 120
        MaxAttempts: 10
    Next: Healed?
  Healed?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: pending, Next: Await }
    Default: Done

  Done: { Type: Succeed }

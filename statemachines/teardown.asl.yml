Comment: Deletes a node group.
StartAt: Restarted?
States:
  Restarted?:
    Comment: Back off after executions that died, without needing a function to work.
    Type: Choice
    Choices:
      - { Variable: $.waitSeconds, IsPresent: true, Next: AwaitDrain }
    Default: Drain

  Drain:
    Comment: Drain the nodes in batches, then delete the managed groups or ASGs.
    Type: Task
    Resource: { "Fn::GetAtt": [drain, Arn] }
    TimeoutSeconds: 90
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
        BackoffRate: 1.5
        MaxDelaySeconds: 60
        MaxAttempts: 12
        JitterStrategy: FULL
      # A function in a VPC takes minutes to get its network interface back.
      - ErrorEquals: [Lambda.ResourceNotReadyException, Lambda.ENINotReadyException, Lambda.EC2ThrottledException]
        IntervalSeconds: 15
        BackoffRate: 1.5
        MaxDelaySeconds: 120
        MaxAttempts: 10
    Catch: &catch
      - { ErrorEquals: [States.ALL], ResultPath: $.error, Next: RecordFailure }
    Next: Drained?
  Drained?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: done, Next: RemoveResources }
      - { Variable: $.outcome, StringEquals: pending, Next: AwaitDrain }
      - { Variable: $.outcome, StringEquals: clean-up, Next: CleanUp }
      - { Variable: $.outcome, StringEquals: finish, Next: Finish }
    Default: HandOver
  AwaitDrain: { Type: Wait, SecondsPath: $.waitSeconds, Next: Drain }

  RemoveResources:
    Comment: Remove what the group owns and nobody else uses.
    Type: Task
    Resource: { "Fn::GetAtt": [remove-resources, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Catch: *catch
    Next: Removed?
  Removed?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: done, Next: Finish }
      - { Variable: $.outcome, StringEquals: pending, Next: AwaitRelease }
      - { Variable: $.outcome, StringEquals: replacing, Next: AwaitDrain }
    Default: HandOver
  AwaitRelease: { Type: Wait, SecondsPath: $.waitSeconds, Next: RemoveResources }

  RecordFailure:
    Comment: Choose between another try and a clean-up.
    Type: Task
    Resource: { "Fn::GetAtt": [record-failure, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Next: Undo?
  Undo?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: retry, Next: AwaitRetry }
      - { Variable: $.outcome, StringEquals: clean-up, Next: CleanUp }
      - { Variable: $.outcome, StringEquals: finish, Next: Finish }
    Default: HandOver
  AwaitRetry: { Type: Wait, SecondsPath: $.waitSeconds, Next: Drain }

  CleanUp:
    Comment: Undo cordons and the surge.
    Type: Task
    Resource: { "Fn::GetAtt": [clean-up, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Catch: *catch
    Next: CleanedUp?
  CleanedUp?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: done, Next: Finish }
      - { Variable: $.outcome, StringEquals: pending, Next: AwaitCleanUp }
    Default: HandOver
  AwaitCleanUp: { Type: Wait, SecondsPath: $.waitSeconds, Next: CleanUp }

  Finish:
    Comment: Record the result, publish it, and let go of the group.
    Type: Task
    Resource: { "Fn::GetAtt": [finish, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Catch: *catch
    Next: Ended?
  Ended?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: hand-over, Next: HandOver }
      - { Variable: $.failed, IsPresent: true, Next: Fail }
    Default: Done

  HandOver:
    Comment: Start a successor, for a newer request or a fresh history.
    Type: Task
    Resource: { "Fn::GetAtt": [hand-over, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Next: HasFailed?
  HasFailed?:
    Type: Choice
    Choices:
      - { Variable: $.failed, IsPresent: true, Next: Fail }
    Default: Done

  Done: { Type: Succeed }
  Fail: { Type: Fail, Error: RequestFailed, Cause: The group's status names the cause. }

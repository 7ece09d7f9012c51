Comment: Creates a node group, or takes a live one to its newest request.
StartAt: Restarted?
States:
  Restarted?:
    Comment: Back off after executions that died, without needing a function to work.
    Type: Choice
    Choices:
      - { Variable: $.waitSeconds, IsPresent: true, Next: AwaitValidate }
    Default: Validate

  Validate:
    Comment: Discover the facts, run preflight and build the plan, launch template data included.
    Type: Task
    Resource: { "Fn::GetAtt": [validate, Arn] }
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
    Next: Valid?
  Valid?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: done, Next: Prepare }
      - { Variable: $.outcome, StringEquals: pending, Next: AwaitValidate }
      - { Variable: $.outcome, StringEquals: transfer, Next: Transfer }
      - { Variable: $.outcome, StringEquals: roll-back, Next: RollBack }
      - { Variable: $.outcome, StringEquals: clean-up, Next: CleanUp }
      - { Variable: $.outcome, StringEquals: finish, Next: Finish }
    Default: HandOver
  AwaitValidate: { Type: Wait, SecondsPath: $.waitSeconds, Next: Validate }

  Transfer:
    Comment: For adopt and release, which only put on or take off the ownership tags.
    Type: Task
    Resource: { "Fn::GetAtt": [transfer, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Catch: *catch
    Next: Transferred?
  Transferred?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: done, Next: Finish }
      - { Variable: $.outcome, StringEquals: finish, Next: Finish }
      - { Variable: $.outcome, StringEquals: pending, Next: AwaitValidate }
    Default: HandOver

  Prepare:
    Comment: Each branch catches its own error, so that none is still creating when a clean-up begins.
    Type: Parallel
    Branches:
      - StartAt: PlacementGroup
        States:
          PlacementGroup:
            Type: Task
            Resource: { "Fn::GetAtt": [placement-group, Arn] }
            TimeoutSeconds: 90
            Retry: *retry
            Catch: [{ ErrorEquals: [States.ALL], ResultPath: $.error, Next: PlacementGroupFailed }]
            End: true
          PlacementGroupFailed: { Type: Pass, End: true }
      - StartAt: SecurityGroups
        States:
          SecurityGroups:
            Type: Task
            Resource: { "Fn::GetAtt": [security-groups, Arn] }
            TimeoutSeconds: 90
            Retry: *retry
            Catch: [{ ErrorEquals: [States.ALL], ResultPath: $.error, Next: SecurityGroupsFailed }]
            End: true
          SecurityGroupsFailed: { Type: Pass, End: true }
      - StartAt: NodeIdentity
        States:
          NodeIdentity:
            Type: Task
            Resource: { "Fn::GetAtt": [node-identity, Arn] }
            TimeoutSeconds: 90
            Retry: *retry
            Catch: [{ ErrorEquals: [States.ALL], ResultPath: $.error, Next: NodeIdentityFailed }]
            End: true
          NodeIdentityFailed: { Type: Pass, End: true }
    ResultSelector: { errors.$: "$[*].error" }
    ResultPath: $.prepared
    Next: Prepared?
  Prepared?:
    Type: Choice
    Choices:
      - { Variable: "$.prepared.errors[0]", IsPresent: true, Next: RecordFailure }
    Default: LaunchTemplate

  LaunchTemplate:
    Comment: Create the template, or add a version if its data has changed.
    Type: Task
    Resource: { "Fn::GetAtt": [launch-template, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Catch: *catch
    Next: Managed?
  Managed?:
    Type: Choice
    Choices:
      - { Variable: $.type, StringEquals: managed, Next: ManagedNodeGroup }
    Default: AutoScalingGroup

  ManagedNodeGroup:
    Comment: Create the group, or change its settings.
    Type: Task
    Resource: { "Fn::GetAtt": [managed-node-group, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Catch: *catch
    Next: ManagedNodeGroupSet?
  ManagedNodeGroupSet?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: done, Next: Addons }
      - { Variable: $.outcome, StringEquals: pending, Next: AwaitEks }
    Default: HandOver
  AwaitEks: { Type: Wait, SecondsPath: $.waitSeconds, Next: ManagedNodeGroup }

  AutoScalingGroup:
    Comment: Create the group, or change its settings.
    Type: Task
    Resource: { "Fn::GetAtt": [auto-scaling-group, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Catch: *catch
    Next: AutoScalingGroupSet?
  AutoScalingGroupSet?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: done, Next: Addons }
      - { Variable: $.outcome, StringEquals: pending, Next: AwaitAutoScaling }
    Default: HandOver
  AwaitAutoScaling: { Type: Wait, SecondsPath: $.waitSeconds, Next: AutoScalingGroup }

  Addons:
    Comment: Apply the request's add-ons in order.
    Type: Task
    Resource: { "Fn::GetAtt": [addons, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Catch: *catch
    Next: AddonsInstalled?
  AddonsInstalled?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: done, Next: ReplaceNodes }
      - { Variable: $.outcome, StringEquals: pending, Next: AwaitAddons }
    Default: HandOver
  AwaitAddons: { Type: Wait, SecondsPath: $.waitSeconds, Next: Addons }

  ReplaceNodes:
    Comment: Resize, and drain and end the nodes that the plan does without.
    Type: Task
    Resource: { "Fn::GetAtt": [replace-nodes, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Catch: *catch
    Next: Nodes?
  WaitForNodes:
    Comment: Wait until the nodes are Ready in Kubernetes.
    Type: Task
    Resource: { "Fn::GetAtt": [wait-for-nodes, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Catch: *catch
    Next: Nodes?
  Nodes?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: done, Next: RetireOld }
      - { Variable: $.outcome, StringEquals: pending, Next: AwaitNodes }
      - { Variable: $.outcome, StringEquals: replacing, Next: AwaitReplacement }
      - { Variable: $.outcome, StringEquals: add-ons, Next: Addons }
      - { Variable: $.outcome, StringEquals: recreate, Next: ManagedNodeGroup }
      - { Variable: $.outcome, StringEquals: shortage, Next: NextFallback }
      - { Variable: $.outcome, StringEquals: finish, Next: Finish }
    Default: HandOver
  AwaitNodes: { Type: Wait, SecondsPath: $.waitSeconds, Next: WaitForNodes }
  AwaitReplacement: { Type: Wait, SecondsPath: $.waitSeconds, Next: ReplaceNodes }

  NextFallback:
    Comment: Move on to the next zone or instance type that the request allows.
    Type: Task
    Resource: { "Fn::GetAtt": [next-fallback, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Catch: *catch
    Next: Validate

  RetireOld:
    Comment: Remove what only the old nodes needed.
    Type: Task
    Resource: { "Fn::GetAtt": [retire-old, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Catch: *catch
    Next: Retired?
  Retired?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: done, Next: Finish }
      - { Variable: $.outcome, StringEquals: pending, Next: AwaitRetirement }
      - { Variable: $.outcome, StringEquals: replacing, Next: AwaitReplacement }
    Default: HandOver
  AwaitRetirement: { Type: Wait, SecondsPath: $.waitSeconds, Next: RetireOld }

  RecordFailure:
    Comment: Choose between another try, a rollback and a clean-up.
    Type: Task
    Resource: { "Fn::GetAtt": [record-failure, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Next: Undo?
  Undo?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: retry, Next: AwaitRetry }
      - { Variable: $.outcome, StringEquals: roll-back, Next: RollBack }
      - { Variable: $.outcome, StringEquals: clean-up, Next: CleanUp }
      - { Variable: $.outcome, StringEquals: finish, Next: Finish }
    Default: HandOver
  AwaitRetry: { Type: Wait, SecondsPath: $.waitSeconds, Next: Validate }

  RollBack:
    Comment: Take up the last good plan, which goes through the same states and then fails the request.
    Type: Task
    Resource: { "Fn::GetAtt": [roll-back, Arn] }
    TimeoutSeconds: 90
    Retry: *retry
    Catch: *catch
    Next: RollBackPlanned?
  RollBackPlanned?:
    Type: Choice
    Choices:
      - { Variable: $.outcome, StringEquals: done, Next: Prepare }
      - { Variable: $.outcome, StringEquals: pending, Next: AwaitRollBack }
    Default: HandOver
  AwaitRollBack: { Type: Wait, SecondsPath: $.waitSeconds, Next: RollBack }

  CleanUp:
    Comment: Undo cordons and the surge. Remove a group that never served.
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

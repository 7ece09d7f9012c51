# One role for each function, made of the statements that it needs. The test suite runs under these roles, and fails
# when one lacks a statement or holds one that is never used.
statements:
  - &getItem { Effect: Allow, Action: "dynamodb:GetItem", Resource: &table { Fn::GetAtt: [Table, Arn] } }
  - &putItem { Effect: Allow, Action: "dynamodb:PutItem", Resource: *table }
  - &deleteItem { Effect: Allow, Action: "dynamodb:DeleteItem", Resource: *table }
  - &queryItems { Effect: Allow, Action: "dynamodb:Query", Resource: *table }
  - &queryIndexes { Effect: Allow, Action: "dynamodb:Query", Resource: { Fn::Sub: "${Table.Arn}/index/*" } }
  - &announce { Effect: Allow, Action: "events:PutEvents", Resource: { Fn::GetAtt: [EventBus, Arn] } }
  - &deadLetter { Effect: Allow, Action: "sqs:SendMessage", Resource: { Fn::GetAtt: [DeadLetters, Arn] } }
  # List prices are public, and this action takes no resource.
  - &readPrices { Effect: Allow, Action: "pricing:GetProducts", Resource: "*" }
  # Whoever finds a group's run claimed and not started starts it, be it a provision or a teardown.
  - &startRuns
    Effect: Allow
    Action: states:StartExecution
    Resource:
      - Fn::Sub: arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${self:custom.prefix}-provision
      - Fn::Sub: arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${self:custom.prefix}-teardown
  - &startFleet
    Effect: Allow
    Action: states:StartExecution
    Resource:
      Fn::Sub: arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${self:custom.prefix}-fleet
  - &startRebalance
    Effect: Allow
    Action: states:StartExecution
    Resource:
      Fn::Sub: arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${self:custom.prefix}-rebalance
  # AWS lists no resource for this action. It needs a task's token, which only the table holds.
  - &endWait { Effect: Allow, Action: "states:SendTaskSuccess", Resource: "*" }
  - &startHealer
    Effect: Allow
    Action: states:StartExecution
    Resource:
      Fn::Sub: arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${self:custom.prefix}-heal
  - &describeHealer
    Effect: Allow
    Action: states:DescribeExecution
    Resource:
      Fn::Sub: arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${self:custom.prefix}-heal:*
  - &describeRuns
    Effect: Allow
    Action: states:DescribeExecution
    Resource:
      - Fn::Sub: arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${self:custom.prefix}-provision:*
      - Fn::Sub: arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${self:custom.prefix}-teardown:*
  - &describeFleet
    Effect: Allow
    Action: states:DescribeExecution
    Resource:
      Fn::Sub: arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${self:custom.prefix}-fleet:*
  - &describeRebalance
    Effect: Allow
    Action: states:DescribeExecution
    Resource:
      Fn::Sub: arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${self:custom.prefix}-rebalance:*
  # The member role lets only a session named nodeyard-write change anything.
  - &readMembers
    Effect: Allow
    Action: sts:AssumeRole
    Resource: { Fn::Sub: "arn:${AWS::Partition}:iam::*:role/${param:memberRole}" }
    Condition: { StringEquals: { "sts:RoleSessionName": nodeyard-read } }
  - &writeMembers
    <<: *readMembers
    Action: ["sts:AssumeRole", "sts:SetSourceIdentity"]
    # AssumeRole always has this key. AWS does not list it for the other action.
    Condition: { StringEqualsIfExists: { "sts:RoleSessionName": [nodeyard-read, nodeyard-write] } }

# The statements of each function. scripts/serverless-plugin.js makes a role of each list.
functions:
  # Ways in
  api:
    [
      *getItem,
      *putItem,
      *deleteItem,
      *queryItems,
      *queryIndexes,
      *readMembers,
      *readPrices,
      *startRuns,
      *startFleet,
      *startRebalance,
      *describeRebalance,
    ]
  requested:
    [*getItem, *putItem, *queryItems, *queryIndexes, *readMembers, *readPrices, *startRuns, *announce, *deadLetter]
  vending: [*getItem, *putItem, *readMembers, *startFleet, *announce, *deadLetter]
  capacity-events:
    [
      *getItem,
      *putItem,
      *queryItems,
      *queryIndexes,
      *readMembers,
      *startRuns,
      *startRebalance,
      *startHealer,
      *deadLetter,
    ]
  node-events: [*getItem, *putItem, *queryIndexes, *writeMembers, *startHealer, *deadLetter]
  rebalance-schedule: [*getItem, *putItem, *startRebalance]

  # Recovery
  # The sweeper annotates nodes, which the reading session may not.
  sweeper:
    [
      *getItem,
      *putItem,
      *deleteItem,
      *queryItems,
      *queryIndexes,
      *writeMembers,
      *startRuns,
      *describeRuns,
      *startFleet,
      *describeFleet,
      *startHealer,
      *describeHealer,
      *announce,
    ]
  recover: [*getItem, *putItem, *deleteItem, *queryItems, *startRuns, *endWait, *deadLetter]
  fleet-ended: [*getItem, *putItem, *startFleet, *announce, *deadLetter]
  healer-ended: [*getItem, *putItem, *startHealer, *deadLetter]

  # heal
  heal: [*getItem, *putItem, *writeMembers, *startHealer, *announce]

  # provision and teardown
  validate: [*getItem, *putItem, *readMembers]
  transfer: [*getItem, *putItem, *deleteItem, *writeMembers]
  placement-group: [*getItem, *writeMembers]
  security-groups: [*getItem, *putItem, *writeMembers]
  node-identity: [*getItem, *putItem, *writeMembers]
  launch-template: [*getItem, *putItem, *writeMembers]
  managed-node-group: [*getItem, *putItem, *writeMembers]
  auto-scaling-group: [*getItem, *putItem, *writeMembers]
  addons: [*getItem, *putItem, *writeMembers]
  replace-nodes: [*getItem, *putItem, *writeMembers]
  wait-for-nodes: [*getItem, *putItem, *writeMembers]
  retire-old: [*getItem, *putItem, *deleteItem, *queryItems, *writeMembers]
  next-fallback: [*getItem, *putItem]
  roll-back: [*getItem, *putItem, *readMembers]
  clean-up: [*getItem, *putItem, *deleteItem, *queryItems, *writeMembers]
  drain: [*getItem, *putItem, *writeMembers]
  remove-resources: [*getItem, *putItem, *deleteItem, *queryItems, *writeMembers]
  finish: [*getItem, *putItem, *announce]
  hand-over: [*getItem, *putItem, *queryItems, *startRuns]
  record-failure: [*getItem, *putItem, *writeMembers]

  # fleet
  fleet-observe: [*getItem, *putItem, *queryItems]
  fleet-submit: [*getItem, *putItem, *queryItems, *queryIndexes, *readMembers, *readPrices, *startRuns]
  fleet-wait: [*getItem, *putItem, *endWait]
  fleet-park: [*getItem, *putItem, *deleteItem, *startFleet]
  fleet-continue: [*getItem, *putItem, *startFleet]
  fleet-finish: [*getItem, *putItem, *startFleet, *announce]

  # rebalance
  rebalance-begin: [*getItem, *putItem, *queryIndexes, *describeRebalance]
  rebalance-survey: [*getItem, *putItem, *queryIndexes, *readMembers]
  rebalance-decide: [*getItem, *putItem, *queryItems]
  rebalance-act: [*getItem, *putItem, *queryItems, *writeMembers, *startRuns]
  rebalance-watch: [*getItem]
  rebalance-report: [*getItem, *putItem, *queryItems, *readPrices, *announce]

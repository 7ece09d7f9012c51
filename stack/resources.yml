Description: nodeyard, a pipeline that turns a request for a Kubernetes node group into Ready nodes

Conditions:
  HasOrganization:
    Fn::Not: [{ Fn::Equals: ["${param:organizationId}", none] }]

Resources:
  # The only record of which groups exist, so it outlives the stack.
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: ${self:custom.prefix}
      DeletionProtectionEnabled: true
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: pk, AttributeType: S }
        - { AttributeName: sk, AttributeType: S }
        - { AttributeName: listKey, AttributeType: S }
        - { AttributeName: listSort, AttributeType: S }
        - { AttributeName: dueKey, AttributeType: S }
      KeySchema:
        - { AttributeName: pk, KeyType: HASH }
        - { AttributeName: sk, KeyType: RANGE }
      GlobalSecondaryIndexes:
        - IndexName: byList
          KeySchema:
            - { AttributeName: listKey, KeyType: HASH }
            - { AttributeName: listSort, KeyType: RANGE }
          Projection: { ProjectionType: ALL }
        - IndexName: byDue
          KeySchema:
            - { AttributeName: dueKey, KeyType: HASH }
            - { AttributeName: listSort, KeyType: RANGE }
          Projection: { ProjectionType: ALL }
      TimeToLiveSpecification: { AttributeName: expiresAt, Enabled: true }
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }

  EventBus:
    Type: AWS::Events::EventBus
    Properties:
      Name: ${self:custom.prefix}

  # Other accounts may send what the pipeline listens for, and so cannot forge what it announces.
  EventBusPolicy:
    Type: AWS::Events::EventBusPolicy
    Condition: HasOrganization
    Properties:
      EventBusName: { Ref: EventBus }
      StatementId: organization
      Statement:
        Effect: Allow
        Principal: "*"
        Action: events:PutEvents
        Resource: { Fn::GetAtt: [EventBus, Arn] }
        Condition:
          StringEquals:
            aws:PrincipalOrgID: ${param:organizationId}
          ForAllValues:StringLike:
            events:detail-type:
              - NodeGroup Requested
              - Account Vended
              - AWS Service Event via CloudTrail
              - "*Capacity Reservation*"
              - Capacity Block*
              - EC2 Spot Instance Interruption Warning
              - EC2 Instance Rebalance Recommendation
              - EC2 Instance-terminate Lifecycle Action
              - AWS Health Event

  # Holds events that EventBridge could not deliver, and events on which a function failed three times.
  DeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: ${self:custom.prefix}-dead-letters
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  DeadLettersPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [{ Ref: DeadLetters }]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: events.amazonaws.com }
            Action: sqs:SendMessage
            Resource: { Fn::GetAtt: [DeadLetters, Arn] }
            Condition:
              ArnLike:
                aws:SourceArn:
                  Fn::Sub: arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/${self:custom.prefix}*

  ApiAccessLog:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: /aws/apigateway/${self:custom.prefix}-access
      RetentionInDays: ${self:provider.logRetentionInDays}

  # API Gateway logs with one role for a whole account and region. Other APIs may come to rely on it, so it is retained.
  # With apiLogRole=existing, scripts/serverless-plugin.js takes these two out.
  ApiLogRole:
    Type: AWS::IAM::Role
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: "sts:AssumeRole", Principal: { Service: apigateway.amazonaws.com } }]
      ManagedPolicyArns:
        - Fn::Sub: arn:${AWS::Partition}:iam::aws:policy/service-role/AmazonAPIGatewayPushToCloudWatchLogs

  ApiLogAccount:
    Type: AWS::ApiGateway::Account
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    DependsOn: ApiGatewayRestApi
    Properties:
      CloudWatchRoleArn: { Fn::GetAtt: [ApiLogRole, Arn] }

Outputs:
  EventBusArn:
    Description: Where other accounts send requests and forwarded events
    Value: { Fn::GetAtt: [EventBus, Arn] }
  DeadLettersUrl:
    Value: { Ref: DeadLetters }

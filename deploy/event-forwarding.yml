AWSTemplateFormatVersion: "2010-09-09"
Description: Forwards this account's and region's vending, capacity and node events to a nodeyard pipeline

Parameters:
  HubBusArn:
    Type: String
    AllowedPattern: 'arn:aws[a-z-]*:events:[a-z0-9-]+:\d{12}:event-bus/.+'
    Description: The pipeline's EventBusArn output.
  Events:
    Type: String
    Default: capacity
    AllowedValues: [capacity, vending, both]
    Description: capacity wherever groups run or reservations are used; vending in the management account.

Conditions:
  ForwardsVending:
    Fn::Not: [{ "Fn::Equals": [{ Ref: Events }, capacity] }]
  ForwardsCapacity:
    Fn::Not: [{ "Fn::Equals": [{ Ref: Events }, vending] }]

Resources:
  ForwardingRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: { Service: events.amazonaws.com }
            Condition:
              StringEquals: { "aws:SourceAccount": { Ref: "AWS::AccountId" } }
      Policies:
        - PolicyName: forward
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - { Effect: Allow, Action: "events:PutEvents", Resource: { Ref: HubBusArn } }

  VendingRule:
    Type: AWS::Events::Rule
    Condition: ForwardsVending
    Properties:
      EventPattern:
        source: [aws.controltower, aws.organizations]
        detail-type: [AWS Service Event via CloudTrail]
        detail: { eventName: [CreateManagedAccount, CreateAccountResult] }
      Targets:
        - { Id: nodeyard, Arn: { Ref: HubBusArn }, RoleArn: { "Fn::GetAtt": [ForwardingRole, Arn] } }

  CapacityRule:
    Type: AWS::Events::Rule
    Condition: ForwardsCapacity
    Properties:
      EventPattern:
        source: [aws.ec2]
        detail-type:
          - Capacity Block Delivered
          - Capacity Block Reservation Delivered
          - Capacity Block Expiration Warning
          - Capacity Block Reservation Expiration Warning
          - EC2 Capacity Reservation Instance Interruption Warning
          - EC2 Capacity Reservation Active
          - EC2 Capacity Reservation Expired
      Targets:
        - { Id: nodeyard, Arn: { Ref: HubBusArn }, RoleArn: { "Fn::GetAtt": [ForwardingRole, Arn] } }

  NodeRule:
    Type: AWS::Events::Rule
    Condition: ForwardsCapacity
    Properties:
      EventPattern:
        $or:
          - source: [aws.ec2]
            detail-type: [EC2 Spot Instance Interruption Warning, EC2 Instance Rebalance Recommendation]
          - source: [aws.autoscaling]
            detail-type: [EC2 Instance-terminate Lifecycle Action]
            detail: { LifecycleHookName: [nodeyard-drain] }
          - source: [aws.health]
            detail-type: [AWS Health Event]
            detail: { service: [EC2], eventTypeCategory: [scheduledChange] }
      Targets:
        - { Id: nodeyard, Arn: { Ref: HubBusArn }, RoleArn: { "Fn::GetAtt": [ForwardingRole, Arn] } }

AWSTemplateFormatVersion: "2010-09-09"
Description: What a role needs to deploy, update and remove one nodeyard installation in this account

# Whoever holds this policy can write the functions' code, and so acts with the member role in every onboarded account.
Parameters:
  Installation:
    Type: String
    Default: prod
    AllowedPattern: "[a-z0-9-]{1,16}"
    Description: The stage. CloudFormation shortens longer ones in the names that it makes up, which this relies on.
  PermissionsBoundary:
    Type: String
    Default: ""
    Description: The ARN that deployments must give as permissionsBoundary. Without one, the holder can make any role.

Conditions:
  HasBoundary:
    Fn::Not: [{ "Fn::Equals": [{ Ref: PermissionsBoundary }, ""] }]

Resources:
  DeployerPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: Stack
            Effect: Allow
            Action: cloudformation:*
            Resource:
              Fn::Sub: arn:${AWS::Partition}:cloudformation:*:${AWS::AccountId}:stack/nodeyard-${Installation}/*
          - Sid: LookAround
            Effect: Allow
            Resource: "*"
            Action:
              - cloudformation:ValidateTemplate
              - cloudwatch:DescribeAlarms
              - ec2:DescribeNetworkInterfaces
              - ec2:DescribeSecurityGroups
              - ec2:DescribeSubnets
              - ec2:DescribeVpcs
              - ec2:GetSecurityGroupsForVpc
              - logs:DescribeIndexPolicies
              - logs:DescribeLogGroups
              - logs:DescribeResourcePolicies
              - states:ValidateStateMachineDefinition
          - Sid: OwnResources
            Effect: Allow
            Action: ["cloudwatch:*", "events:*", "lambda:*", "logs:*", "s3:*", "sns:*", "sqs:*", "states:*"]
            Resource:
              - Fn::Sub: arn:${AWS::Partition}:cloudwatch:*:${AWS::AccountId}:alarm:nodeyard-${Installation}-*
              - Fn::Sub: arn:${AWS::Partition}:cloudwatch::${AWS::AccountId}:dashboard/nodeyard-${Installation}-*
              - Fn::Sub: arn:${AWS::Partition}:events:*:${AWS::AccountId}:event-bus/nodeyard-${Installation}
              - Fn::Sub: arn:${AWS::Partition}:events:*:${AWS::AccountId}:rule/nodeyard-${Installation}*
              - Fn::Sub: arn:${AWS::Partition}:lambda:*:${AWS::AccountId}:function:nodeyard-${Installation}-*
              - Fn::Sub: arn:${AWS::Partition}:logs:*:${AWS::AccountId}:log-group:/aws/*/nodeyard-${Installation}-*
              - Fn::Sub: arn:${AWS::Partition}:s3:::nodeyard-${Installation}-*
              - Fn::Sub: arn:${AWS::Partition}:sns:*:${AWS::AccountId}:nodeyard-${Installation}-*
              - Fn::Sub: arn:${AWS::Partition}:sqs:*:${AWS::AccountId}:nodeyard-${Installation}-*
              - Fn::Sub: arn:${AWS::Partition}:states:*:${AWS::AccountId}:stateMachine:nodeyard-${Installation}-*
          - Sid: BusPolicy
            Effect: Allow
            Action: ["events:PutPermission", "events:RemovePermission"]
            Resource: "*"
          # Not its items. Deletion is for a first deployment that fails.
          - Sid: Table
            Effect: Allow
            Action:
              - dynamodb:CreateTable
              - dynamodb:DeleteTable
              - dynamodb:Describe*
              - dynamodb:GetResourcePolicy
              - dynamodb:ListTagsOfResource
              - dynamodb:TagResource
              - dynamodb:UntagResource
              - dynamodb:UpdateContinuousBackups
              - dynamodb:UpdateTable
              - dynamodb:UpdateTimeToLive
            Resource:
              Fn::Sub: arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/nodeyard-${Installation}
          # An API's ARN holds its id and not its name.
          - Sid: Api
            Effect: Allow
            Action: apigateway:*
            Resource:
              - Fn::Sub: arn:${AWS::Partition}:apigateway:*::/account
              - Fn::Sub: arn:${AWS::Partition}:apigateway:*::/restapis*
              - Fn::Sub: arn:${AWS::Partition}:apigateway:*::/tags/*
          - Sid: EmpowerRoles
            Effect: Allow
            Action: ["iam:AttachRolePolicy", "iam:CreateRole", "iam:PutRolePermissionsBoundary", "iam:PutRolePolicy"]
            Resource:
              - Fn::Sub: arn:${AWS::Partition}:iam::${AWS::AccountId}:role/nodeyard-hub/${Installation}/*
              - Fn::Sub: arn:${AWS::Partition}:iam::${AWS::AccountId}:role/nodeyard-${Installation}-*
            Condition:
              Fn::If:
                - HasBoundary
                - StringEquals: { "iam:PermissionsBoundary": { Ref: PermissionsBoundary } }
                - Ref: AWS::NoValue
          - Sid: ManageRoles
            Effect: Allow
            Action:
              - iam:DeleteRole
              - iam:DeleteRolePolicy
              - iam:DetachRolePolicy
              - iam:GetRole
              - iam:GetRolePolicy
              - iam:ListAttachedRolePolicies
              - iam:ListRolePolicies
              - iam:PassRole
              - iam:TagRole
              - iam:UntagRole
              - iam:UpdateAssumeRolePolicy
            Resource:
              - Fn::Sub: arn:${AWS::Partition}:iam::${AWS::AccountId}:role/nodeyard-hub/${Installation}/*
              - Fn::Sub: arn:${AWS::Partition}:iam::${AWS::AccountId}:role/nodeyard-${Installation}-*
          - Sid: FirstApiInTheAccount
            Effect: Allow
            Action: iam:CreateServiceLinkedRole
            Resource: "*"
            Condition:
              StringEquals: { "iam:AWSServiceName": ops.apigateway.amazonaws.com }

Outputs:
  PolicyArn:
    Description: Attach this to the role that runs `npm run deploy`
    Value: { Ref: DeployerPolicy }

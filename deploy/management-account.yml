AWSTemplateFormatVersion: "2010-09-09"
Description: Lets a nodeyard pipeline look up newly vended accounts, and the accounts of organizational units

Parameters:
  HubAccount:
    Type: String
    AllowedPattern: '\d{12}'
    Description: The account that runs the pipeline.
  Installation:
    Type: String
    Default: prod
    AllowedPattern: "[a-zA-Z0-9-]+"
    Description: The stage that the pipeline was deployed with.
  RoleName:
    Type: String
    Default: nodeyard-member
    Description: The pipeline's memberRole parameter.
  RoleExists:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether deploy/member-account.yml is installed here too, because this account holds node groups.

Conditions:
  NeedsRole:
    Fn::Equals: [{ Ref: RoleExists }, "false"]

Resources:
  LookupRole:
    Type: AWS::IAM::Role
    Condition: NeedsRole
    Properties:
      RoleName: { Ref: RoleName }
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal:
              AWS: { "Fn::Sub": "arn:${AWS::Partition}:iam::${HubAccount}:root" }
            Condition:
              ArnLike:
                aws:PrincipalArn:
                  { "Fn::Sub": "arn:${AWS::Partition}:iam::${HubAccount}:role/nodeyard-hub/${Installation}/*" }

  LookupPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Roles:
        - Fn::If: [NeedsRole, { Ref: LookupRole }, { Ref: RoleName }]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: ListTheUnitsOfGrants
            Effect: Allow
            Action: ["organizations:ListAccountsForParent", "organizations:ListOrganizationalUnitsForParent"]
            Resource: "*"
          - Sid: LookUpNewAccounts
            Effect: Allow
            Action:
              ["organizations:DescribeAccount", "organizations:DescribeOrganizationalUnit", "organizations:ListParents"]
            Resource: "*"

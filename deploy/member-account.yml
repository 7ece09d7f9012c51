AWSTemplateFormatVersion: "2010-09-09"
Description: The role through which a nodeyard pipeline works in this account, and the boundary of its node roles

# IAM is global: deploy this once in each account, the hub's own too, in one region. docs/security.md explains it.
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
  BoundaryName:
    Type: String
    Default: nodeyard-node-boundary
    Description: The pipeline's nodeBoundary parameter.
  ExistingRoles:
    Type: String
    Default: ""
    Description: ARNs of other roles that requests may give to nodes, with commas between them. Wildcards work.
  OtherBoundaries:
    Type: String
    Default: ""
    Description: ARNs of other boundaries that requests may put on created node roles, with commas between them.
  ParameterPrefix:
    Type: String
    Default: nodeyard/
    Description: The start, without its first slash, of the names of the SSM parameters that requests and add-ons may read.
  NodeParameters:
    Type: String
    Default: nodeyard/*join-token
    Description: A pattern, without its first slash, for the SSM parameters that created node roles may read.
  AllowPresets:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether created node roles may use the rights of a request's iam.presets.
  AllowAdoption:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether the pipeline may take over node groups that it did not make, by tagging them as its own.
  ExtraNodeActions:
    Type: String
    Default: ""
    Description: More actions that created node roles may be given, with commas between them, such as s3:GetObject.

Conditions:
  HasExistingRoles:
    Fn::Not: [{ "Fn::Equals": [{ Ref: ExistingRoles }, ""] }]
  HasOtherBoundaries:
    Fn::Not: [{ "Fn::Equals": [{ Ref: OtherBoundaries }, ""] }]
  AllowsPresets:
    Fn::Equals: [{ Ref: AllowPresets }, "true"]
  AllowsAdoption:
    Fn::Equals: [{ Ref: AllowAdoption }, "true"]
  HasExtraNodeActions:
    Fn::Not: [{ "Fn::Equals": [{ Ref: ExtraNodeActions }, ""] }]

Resources:
  MemberRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: { Ref: RoleName }
      ManagedPolicyArns: [{ Ref: ReadPolicy }, { Ref: AuthorityPolicy }, { Ref: ComputePolicy }, { Ref: IdentityPolicy }]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["sts:AssumeRole", "sts:SetSourceIdentity"]
            Principal:
              AWS: { "Fn::Sub": "arn:${AWS::Partition}:iam::${HubAccount}:root" }
            Condition:
              ArnLike:
                aws:PrincipalArn:
                  { "Fn::Sub": "arn:${AWS::Partition}:iam::${HubAccount}:role/nodeyard-hub/${Installation}/*" }

  ReadPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: Read
            Effect: Allow
            Resource: "*"
            Action:
              ["autoscaling:DescribeAutoScalingGroups", "autoscaling:DescribeScalingActivities",
               "ec2:DescribeAvailabilityZones", "ec2:DescribeCapacityReservations", "ec2:DescribeImages",
               "ec2:DescribeInstances", "ec2:DescribeInstanceTypeOfferings", "ec2:DescribeInstanceTypes",
               "ec2:DescribeKeyPairs", "ec2:DescribeLaunchTemplates", "ec2:DescribeLaunchTemplateVersions",
               "ec2:DescribeNetworkInterfaces", "ec2:DescribePlacementGroups", "ec2:DescribeRouteTables",
               "ec2:DescribeSecurityGroups", "ec2:DescribeSnapshots", "ec2:DescribeSubnets", "ec2:DescribeVpcEndpoints",
               "ec2:DescribeVpcAttribute", "ec2:GetEbsDefaultKmsKeyId", "ec2:GetEbsEncryptionByDefault",
               "ec2:GetInstanceMetadataDefaults", "ec2:DescribeSpotPriceHistory", "iam:GetPolicyVersion",
               "ec2:DescribeVpcs", "ec2:GetConsoleOutput", "eks:DescribeAccessEntry", "eks:DescribeCluster",
               "eks:DescribeNodegroup", "eks:DescribeUpdate", "iam:GetInstanceProfile", "iam:GetPolicy", "iam:GetRole",
               "iam:GetRolePolicy", "iam:ListAttachedRolePolicies", "iam:ListInstanceProfilesForRole",
               "iam:ListRolePolicies", "iam:ListRoles", "kms:DescribeKey", "kms:GetKeyPolicy", "kms:ListGrants",
               "servicequotas:GetServiceQuota", "resource-groups:GetGroup", "resource-groups:GetTags",
               "resource-groups:ListGroupResources", "cloudformation:DescribeStacks",
               "autoscaling:DescribeLifecycleHooks", "ec2:DescribeInstanceStatus", "events:DescribeRule",
               "events:ListRuleNamesByTarget",
               "cloudformation:ListStackResources", "tag:GetResources"]
          - Sid: ReadImageIdsAndOwnParameters
            Effect: Allow
            Action: ssm:GetParameter
            Resource:
              - Fn::Sub: arn:${AWS::Partition}:ssm:*::parameter/aws/service/*
              - Fn::Sub: arn:${AWS::Partition}:ssm:*:${AWS::AccountId}:parameter/${ParameterPrefix}*
              - Fn::Sub: arn:${AWS::Partition}:ssm:*:${AWS::AccountId}:parameter/nodeyard/relays/*
          - Sid: CallRelays
            Effect: Allow
            Action: lambda:InvokeFunction
            Resource: { "Fn::Sub": "arn:${AWS::Partition}:lambda:*:${AWS::AccountId}:function:nodeyard-relay-*" }
          - Sid: DecryptParameters
            Effect: Allow
            Action: kms:Decrypt
            Resource: "*"
            Condition:
              StringLike: { "kms:ViaService": "ssm.*" }
          # Every adoption begins with this call, so without it none does.
          - Fn::If:
              - AllowsAdoption
              - { Sid: FindGroupsToAdopt, Effect: Allow, Action: "eks:ListNodegroups", Resource: "*" }
              - Ref: AWS::NoValue
          # Only the functions that change things may give their session this name.
          - Sid: OtherSessionsOnlyRead
            Effect: Deny
            Resource: "*"
            NotAction:
              ["autoscaling:Describe*", "cloudformation:Describe*", "cloudformation:List*", "ec2:Describe*", "ec2:Get*",
               "eks:Describe*", "iam:Get*", "iam:List*", "kms:Decrypt", "kms:Describe*", "kms:Get*", "kms:List*",
               "eks:List*", "events:Describe*", "events:List*",
               "organizations:Describe*", "organizations:List*", "resource-groups:Get*", "resource-groups:List*",
               "eks:List*", "servicequotas:Get*", "ssm:Get*", "tag:Get*", "lambda:InvokeFunction"]
            Condition:
              StringNotLike: { "aws:userid": "*:nodeyard-write" }

  # These actions are newer than cfn-lint's list. Apart from the rest, they leave its check on for all others.
  AuthorityPolicy:
    Type: AWS::IAM::ManagedPolicy
    Metadata:
      cfn-lint: { config: { ignore_checks: [W3037] } }
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: ReadCertificateAuthorities
            Effect: Allow
            Action: ["eks:DescribeCertificateAuthority", "eks:ListCertificateAuthorities"]
            Resource: "*"

  ComputePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: CreateWithOwnershipTag
            Effect: Allow
            Resource: "*"
            Action:
              ["autoscaling:CreateAutoScalingGroup", "ec2:CreateLaunchTemplate", "ec2:CreatePlacementGroup",
               "ec2:CreateSecurityGroup", "ec2:ImportKeyPair", "eks:CreateNodegroup", "resource-groups:CreateGroup"]
            Condition:
              StringEquals: { "aws:RequestTag/nodeyard:installation": { Ref: Installation } }
          - Sid: CreateInAnyVpc
            Effect: Allow
            Action: ec2:CreateSecurityGroup
            Resource: { "Fn::Sub": "arn:${AWS::Partition}:ec2:*:*:vpc/*" }
          - Sid: CreateAccessEntriesForNodesOnly
            Effect: Allow
            Action: eks:CreateAccessEntry
            Resource: "*"
            Condition:
              StringEquals:
                eks:accessEntryType: [EC2, EC2_LINUX, EC2_WINDOWS]
                aws:RequestTag/nodeyard:installation: { Ref: Installation }
          # EKS makes the entry of a managed group's role without tags, and may leave it behind.
          - Sid: DeleteAccessEntriesOfOwnRoles
            Effect: Allow
            Action: eks:DeleteAccessEntry
            Resource: "*"
            Condition:
              StringLike:
                eks:principalArn: { "Fn::Sub": "arn:${AWS::Partition}:iam::${AWS::AccountId}:role/nodeyard/*" }
          - Sid: TagEc2WhileCreating
            Effect: Allow
            Action: ec2:CreateTags
            Resource: "*"
            Condition:
              StringEquals:
                ec2:CreateAction:
                  [CreateLaunchTemplate, CreatePlacementGroup, CreateSecurityGroup, ImportKeyPair, RunInstances]
          # EKS may check the tags of a new node group or access entry against its cluster, or against itself. No key tells
          # that from a later call, so these two statements reach whatever no installation owns yet.
          - Sid: TagEksWhileCreating
            Effect: Allow
            Action: eks:TagResource
            Resource:
              - Fn::Sub: arn:${AWS::Partition}:eks:*:${AWS::AccountId}:cluster/*
              - Fn::Sub: arn:${AWS::Partition}:eks:*:${AWS::AccountId}:nodegroup/*
              - Fn::Sub: arn:${AWS::Partition}:eks:*:${AWS::AccountId}:access-entry/*
            Condition:
              StringEquals: { "aws:RequestTag/nodeyard:installation": { Ref: Installation } }
              StringEqualsIfExists: { "eks:accessEntryType": [EC2_LINUX, EC2_WINDOWS] }
              "Null": { "aws:ResourceTag/nodeyard:installation": "true" }
          # Auto Scaling may check a new group's tags before it has any. Ours are named CLUSTER-NAME-HASH.
          - Sid: TagAsgWhileCreating
            Effect: Allow
            Action: autoscaling:CreateOrUpdateTags
            Resource:
              - Fn::Sub: arn:${AWS::Partition}:autoscaling:*:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*-*-????????
              - Fn::Sub: arn:${AWS::Partition}:autoscaling:*:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*-*-????????-*
            Condition:
              StringEquals: { "aws:RequestTag/nodeyard:installation": { Ref: Installation } }
              "Null": { "aws:ResourceTag/eks:nodegroup-name": "true", "aws:ResourceTag/nodeyard:installation": "true" }
          # EKS makes a managed group's ASG without the group's tags.
          - Sid: TagNewAsgOfManagedGroup
            Effect: Allow
            Action: autoscaling:CreateOrUpdateTags
            Resource: "*"
            Condition:
              StringEquals: { "aws:RequestTag/nodeyard:installation": { Ref: Installation } }
              "Null": { "aws:ResourceTag/eks:nodegroup-name": "false", "aws:ResourceTag/nodeyard:installation": "true" }
          # Auto Scaling and EKS try the launch template with the caller's rights before they accept it.
          - Sid: UseLaunchTemplates
            Effect: Allow
            Action: ec2:RunInstances
            Resource: "*"
          - Sid: ChangeAndDeleteWhatIsOwned
            Effect: Allow
            Resource: "*"
            Action:
              ["autoscaling:AttachLoadBalancers", "autoscaling:AttachLoadBalancerTargetGroups",
               "autoscaling:CreateOrUpdateTags", "autoscaling:DeleteAutoScalingGroup", "autoscaling:DeleteTags",
               "autoscaling:DetachLoadBalancers", "autoscaling:DetachLoadBalancerTargetGroups",
               "autoscaling:DisableMetricsCollection", "autoscaling:EnableMetricsCollection",
               "autoscaling:CompleteLifecycleAction", "autoscaling:PutLifecycleHook",
               "autoscaling:DeleteLifecycleHook", "autoscaling:RecordLifecycleActionHeartbeat",
               "autoscaling:ResumeProcesses", "autoscaling:SetInstanceProtection", "autoscaling:SuspendProcesses",
               "autoscaling:TerminateInstanceInAutoScalingGroup", "autoscaling:UpdateAutoScalingGroup",
               "ec2:AuthorizeSecurityGroupEgress", "ec2:AuthorizeSecurityGroupIngress",
               "ec2:CreateLaunchTemplateVersion", "ec2:CreateTags", "ec2:DeleteKeyPair", "ec2:DeleteLaunchTemplate",
               "ec2:DeleteLaunchTemplateVersions", "ec2:DeleteNetworkInterface", "ec2:DeletePlacementGroup",
               "ec2:DeleteSecurityGroup", "ec2:DeleteTags", "ec2:RebootInstances", "ec2:RevokeSecurityGroupIngress",
               "eks:DeleteAccessEntry", "eks:DeleteNodegroup", "eks:TagResource", "eks:UntagResource",
               "eks:UpdateNodegroupConfig", "eks:UpdateNodegroupVersion", "resource-groups:DeleteGroup",
               "resource-groups:GroupResources", "resource-groups:UngroupResources"]
            Condition:
              StringEquals: { "aws:ResourceTag/nodeyard:installation": { Ref: Installation } }
          - Sid: TagOwnResourceGroups
            Effect: Allow
            Action: ["resource-groups:Tag", "resource-groups:Untag"]
            Resource: { "Fn::Sub": "arn:${AWS::Partition}:resource-groups:*:${AWS::AccountId}:group/nodeyard-*" }
          # Nothing here can buy, grow or cancel a reservation.
          - Sid: MoveSlotsBetweenReservations
            Effect: Allow
            Action: ec2:MoveCapacityReservationInstances
            Resource: { "Fn::Sub": "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:capacity-reservation/*" }

  IdentityPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: EmpowerOnlyBoundedRoles
            Effect: Allow
            Action: ["iam:AttachRolePolicy", "iam:CreateRole", "iam:PutRolePermissionsBoundary", "iam:PutRolePolicy"]
            Resource: { "Fn::Sub": "arn:${AWS::Partition}:iam::${AWS::AccountId}:role/nodeyard/*" }
            Condition:
              StringEquals: { "iam:PermissionsBoundary": { Ref: NodeBoundary } }
          - Fn::If:
              - HasOtherBoundaries
              - Sid: EmpowerRolesWithListedBoundaries
                Effect: Allow
                Action: ["iam:AttachRolePolicy", "iam:CreateRole", "iam:PutRolePermissionsBoundary", "iam:PutRolePolicy"]
                Resource: { "Fn::Sub": "arn:${AWS::Partition}:iam::${AWS::AccountId}:role/nodeyard/*" }
                Condition:
                  StringLike: { "iam:PermissionsBoundary": { "Fn::Split": [",", { Ref: OtherBoundaries }] } }
              - Ref: AWS::NoValue
          - Sid: CreateAndTagOnOwnPath
            Effect: Allow
            Action: ["iam:CreateInstanceProfile", "iam:TagInstanceProfile", "iam:TagRole"]
            Resource:
              - Fn::Sub: arn:${AWS::Partition}:iam::${AWS::AccountId}:role/nodeyard/*
              - Fn::Sub: arn:${AWS::Partition}:iam::${AWS::AccountId}:instance-profile/nodeyard/*
            Condition:
              StringEqualsIfExists: { "aws:ResourceTag/nodeyard:installation": { Ref: Installation } }
          - Sid: ChangeAndDeleteOwnedIdentities
            Effect: Allow
            Action:
              ["iam:AddRoleToInstanceProfile", "iam:DeleteInstanceProfile", "iam:DeleteRole", "iam:DeleteRolePolicy",
               "iam:DetachRolePolicy", "iam:RemoveRoleFromInstanceProfile", "iam:UntagInstanceProfile", "iam:UntagRole"]
            Resource:
              - Fn::Sub: arn:${AWS::Partition}:iam::${AWS::AccountId}:role/nodeyard/*
              - Fn::Sub: arn:${AWS::Partition}:iam::${AWS::AccountId}:instance-profile/nodeyard/*
            Condition:
              StringEquals: { "aws:ResourceTag/nodeyard:installation": { Ref: Installation } }
          - Fn::If:
              - AllowsAdoption
              - Sid: TagWhatIsAdopted
                Effect: Allow
                Action:
                  ["autoscaling:CreateOrUpdateTags", "ec2:CreateTags", "eks:TagResource", "iam:TagInstanceProfile",
                   "iam:TagRole"]
                Resource:
                  - Fn::Sub: arn:${AWS::Partition}:autoscaling:*:${AWS::AccountId}:autoScalingGroup:*
                  - Fn::Sub: arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:instance/*
                  - Fn::Sub: arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:key-pair/*
                  - Fn::Sub: arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:launch-template/*
                  - Fn::Sub: arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:placement-group/*
                  - Fn::Sub: arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:security-group/*
                  - Fn::Sub: arn:${AWS::Partition}:eks:*:${AWS::AccountId}:access-entry/*
                  - Fn::Sub: arn:${AWS::Partition}:eks:*:${AWS::AccountId}:nodegroup/*
                  - Fn::Sub: arn:${AWS::Partition}:iam::${AWS::AccountId}:instance-profile/nodeyard/*
                  - Fn::Sub: arn:${AWS::Partition}:iam::${AWS::AccountId}:role/nodeyard/*
                Condition:
                  StringEquals: { "aws:RequestTag/nodeyard:installation": { Ref: Installation } }
              - Ref: AWS::NoValue
          - Sid: PassOwnRolesToNodes
            Effect: Allow
            Action: iam:PassRole
            Resource: { "Fn::Sub": "arn:${AWS::Partition}:iam::${AWS::AccountId}:role/nodeyard/*" }
            Condition:
              StringLike: { "iam:PassedToService": ["ec2.*", "eks.*", "eks-nodegroup.*", "autoscaling.*"] }
          - Fn::If:
              - HasExistingRoles
              - Sid: PassListedRolesToNodes
                Effect: Allow
                Action: iam:PassRole
                Resource: { "Fn::Split": [",", { Ref: ExistingRoles }] }
                Condition:
                  StringLike: { "iam:PassedToService": ["ec2.*", "eks.*", "eks-nodegroup.*", "autoscaling.*"] }
              - Ref: AWS::NoValue
          - Sid: PassServiceLinkedRolesToAutoScaling
            Effect: Allow
            Action: iam:PassRole
            Resource:
              Fn::Sub: arn:${AWS::Partition}:iam::${AWS::AccountId}:role/aws-service-role/autoscaling.amazonaws.com/*
            Condition:
              StringEquals: { "iam:PassedToService": autoscaling.amazonaws.com }
          - Sid: FirstGroupInTheAccount
            Effect: Allow
            Action: iam:CreateServiceLinkedRole
            Resource: { "Fn::Sub": "arn:${AWS::Partition}:iam::${AWS::AccountId}:role/aws-service-role/*" }
            Condition:
              StringEquals:
                iam:AWSServiceName: [autoscaling.amazonaws.com, eks-nodegroup.amazonaws.com, spot.amazonaws.com]

  # The most that a created node role can do, whatever policies a request attaches to it.
  NodeBoundary:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      ManagedPolicyName: { Ref: BoundaryName }
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: Nodes
            Effect: Allow
            Resource: "*"
            Action:
              ["ec2:AssignIpv6Addresses", "ec2:AssignPrivateIpAddresses", "ec2:AttachNetworkInterface",
               "ec2:CreateNetworkInterface", "ec2:DeleteNetworkInterface", "ec2:Describe*", "ec2:DetachNetworkInterface",
               "ec2:ModifyNetworkInterfaceAttribute", "ec2:UnassignIpv6Addresses", "ec2:UnassignPrivateIpAddresses",
               "ec2messages:*", "ecr:BatchCheckLayerAvailability", "ecr:BatchGet*", "ecr:BatchImportUpstreamImage",
               "ecr:Describe*", "ecr:Get*", "ecr:List*", "eks:DescribeCluster", "eks-auth:AssumeRoleForPodIdentity",
               "ssm:DescribeAssociation", "ssm:DescribeDocument", "ssm:GetDeployablePatchSnapshotForInstance",
               "ssm:GetDocument", "ssm:GetManifest", "ssm:ListAssociations", "ssm:ListInstanceAssociations",
               "ssm:PutComplianceItems", "ssm:PutConfigurePackageResult", "ssm:PutInventory",
               "ssm:UpdateAssociationStatus", "ssm:UpdateInstanceAssociationStatus", "ssm:UpdateInstanceInformation",
               "ssmmessages:*"]
          - Sid: TagInterfaces
            Effect: Allow
            Action: ec2:CreateTags
            Resource: { "Fn::Sub": "arn:${AWS::Partition}:ec2:*:*:network-interface/*" }
          - Sid: ReadParameters
            Effect: Allow
            Action: ["ssm:GetParameter", "ssm:GetParameters"]
            Resource:
              - Fn::Sub: arn:${AWS::Partition}:ssm:*::parameter/aws/service/*
              - Fn::Sub: arn:${AWS::Partition}:ssm:*:${AWS::AccountId}:parameter/${NodeParameters}
              - Fn::If:
                  - AllowsPresets
                  - Fn::Sub: arn:${AWS::Partition}:ssm:*:${AWS::AccountId}:parameter/AmazonCloudWatch-*
                  - Ref: AWS::NoValue
          - Fn::If:
              - AllowsPresets
              - Sid: Presets
                Effect: Allow
                Resource: "*"
                Action:
                  ["acm:DescribeCertificate", "acm:ListCertificates", "appmesh:*", "appmesh-preview:*",
                   "autoscaling:Describe*", "autoscaling:SetDesiredCapacity",
                   "autoscaling:TerminateInstanceInAutoScalingGroup", "cloudwatch:PutMetricData",
                   "cognito-idp:DescribeUserPoolClient", "ec2:AuthorizeSecurityGroupIngress", "ec2:CreateSecurityGroup",
                   "ec2:CreateTags", "ec2:DeleteSecurityGroup", "ec2:DeleteTags", "ec2:GetCoipPoolUsage",
                   "ec2:GetInstanceTypesFromInstanceRequirements", "ec2:GetSecurityGroupsForVpc",
                   "ec2:RevokeSecurityGroupIngress", "ec2:AttachVolume", "ec2:CreateSnapshot", "ec2:CreateVolume",
                   "ec2:DeleteSnapshot", "ec2:DeleteVolume", "ec2:DetachVolume", "ec2:EnableFastSnapshotRestores",
                   "ec2:ModifyVolume", "ecr:CompleteLayerUpload", "ecr:InitiateLayerUpload", "ecr:PutImage",
                   "ecr:UploadLayerPart", "eks:DescribeNodegroup", "elasticfilesystem:*", "elasticloadbalancing:*",
                   "fsx:*", "iam:CreateServiceLinkedRole", "iam:GetServerCertificate", "iam:ListServerCertificates",
                   "logs:Create*", "logs:Describe*", "logs:PutLogEvents", "logs:PutRetentionPolicy",
                   "route53:ChangeResourceRecordSets", "route53:*HealthCheck", "route53:GetChange", "route53:List*",
                   "servicediscovery:*", "shield:*Protection", "shield:GetSubscriptionState",
                   "waf-regional:*ssociateWebACL", "waf-regional:GetWebACL*", "wafv2:*ssociateWebACL",
                   "wafv2:GetWebACL*", "xray:GetSampling*", "xray:Put*"]
              - Ref: AWS::NoValue
          - Fn::If:
              - HasExtraNodeActions
              - { Sid: Extra, Effect: Allow, Resource: "*", Action: { "Fn::Split": [",", { Ref: ExtraNodeActions }] } }
              - Ref: AWS::NoValue

Outputs:
  RoleArn:
    Description: Give this role an access entry in each cluster, with deploy/cluster-access.yml
    Value: { "Fn::GetAtt": [MemberRole, Arn] }

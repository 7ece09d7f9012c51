# The whole stack. The embedded engine is wired from this file too, so the wiring is written once.
service: nodeyard
frameworkVersion: "4"
configValidationMode: error

plugins:
  - ./scripts/serverless-plugin.js
  - serverless-step-functions

# Set with --param name=value; docs/deploying.md describes each.
params:
  default:
    config: nodeyard.config.yml
    organizationId: none
    memberRole: nodeyard-member
    nodeBoundary: nodeyard-node-boundary
    subnetIds: none
    securityGroupIds: none
    permissionsBoundary: none
    roleTags: none
    apiRateLimit: 50
    apiBurstLimit: 100
    apiLogRole: create

custom:
  prefix: nodeyard-${sls:stage}
  statements: ${file(stack/roles.yml):functions}
  # Member accounts trust the roles on this path, so keep every other role off it.
  rolePath: /nodeyard-hub/${sls:stage}/

provider:
  name: aws
  stage: ${opt:stage, 'prod'}
  region: ${opt:region, 'us-east-1'}
  runtime: nodejs24.x
  architecture: arm64
  memorySize: 1024
  timeout: 60
  # With useExactVersion below, an execution keeps the code that it began with.
  versionFunctions: true
  logRetentionInDays: 90
  endpointType: regional
  tracing:
    lambda: true
  environment:
    NODEYARD_INSTALLATION: ${sls:stage}
    NODEYARD_PARTITION: { Ref: AWS::Partition }
    NODEYARD_ACCOUNT: { Ref: AWS::AccountId }
    NODEYARD_TABLE: { Ref: Table }
    NODEYARD_EVENT_BUS: { Ref: EventBus }
    NODEYARD_STATE_MACHINE_PREFIX:
      Fn::Sub: arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${self:custom.prefix}-
    NODEYARD_MEMBER_ROLE: ${param:memberRole}
    NODEYARD_NODE_BOUNDARY: ${param:nodeBoundary}
    POWERTOOLS_SERVICE_NAME: ${self:custom.prefix}
  apiGateway:
    # This lets callers reach the API under their own identity. What each may do is up to the operator's grants.
    resourcePolicy:
      - Effect: Allow
        Principal: "*"
        Action: execute-api:Invoke
        Resource: execute-api:/*
        Condition:
          StringEquals:
            Fn::If:
              - HasOrganization
              - aws:PrincipalOrgID: ${param:organizationId}
              - aws:PrincipalAccount: { Ref: AWS::AccountId }

package:
  individually: true

functions: ${file(stack/functions.yml):functions}

stepFunctions:
  validate: true
  stateMachines:
    provision:
      id: ProvisionMachine
      name: ${self:custom.prefix}-provision
      definition: ${file(statemachines/provision.asl.yml)}
      tracingConfig: { enabled: true }
      useExactVersion: true
    teardown:
      id: TeardownMachine
      name: ${self:custom.prefix}-teardown
      definition: ${file(statemachines/teardown.asl.yml)}
      tracingConfig: { enabled: true }
      useExactVersion: true
    fleet:
      id: FleetMachine
      name: ${self:custom.prefix}-fleet
      definition: ${file(statemachines/fleet.asl.yml)}
      tracingConfig: { enabled: true }
      useExactVersion: true
    rebalance:
      id: RebalanceMachine
      name: ${self:custom.prefix}-rebalance
      definition: ${file(statemachines/rebalance.asl.yml)}
      tracingConfig: { enabled: true }
      useExactVersion: true
    heal:
      id: HealMachine
      name: ${self:custom.prefix}-heal
      definition: ${file(statemachines/heal.asl.yml)}
      tracingConfig: { enabled: true }
      useExactVersion: true

resources:
  - ${file(stack/resources.yml)}
  - ${file(stack/monitoring.yml):template}

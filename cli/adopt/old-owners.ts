import type { FoundGroup, OldOwner } from '../../shared/spec/api-adoption.ts';
import type { Place } from './request-files.ts';

export function ownerText({ owner: { tool, name } }: FoundGroup): string {
  if (tool === 'unknown') return 'no sign of one';
  return name && tool !== 'eksctl' ? `${tool} (${name})` : tool;
}

const quoted = (word: string): string => (/^[\w.:/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/**
 * `DeleteStack` retains nothing of a healthy stack, so an update gives each resource the policy first. The commands are
 * chained, and the delete rests on the stack's own template: pasted whole after a failure, they would end the nodes.
 */
export function stackSteps(stack: string, { region }: Place): string[] {
  const at = `--region ${region} --stack-name ${quoted(stack)}`;
  const file = quoted(`${stack}.json`);
  const changeSet = `${at} --change-set-name retain`;
  const template = `aws cloudformation get-template ${at} --query TemplateBody --output json |`;
  return [
    '# 1. Prepare the update, and see that it changes only the two policies.',
    template,
    `  jq -e '.Resources[] += {DeletionPolicy: "Retain", UpdateReplacePolicy: "Retain"}' > ${file} &&`,
    `aws cloudformation create-change-set ${changeSet} --template-body file://${file} --capabilities CAPABILITY_NAMED_IAM \\`,
    `  --parameters "$(aws cloudformation describe-stacks ${at} --output json | jq -c '[.Stacks[0].Parameters[]? | {ParameterKey, UsePreviousValue: true}]')" &&`,
    `aws cloudformation wait change-set-create-complete ${changeSet} &&`,
    `aws cloudformation describe-change-set ${changeSet}`,
    '# 2. Carry it out, and delete the stack only if it retains every resource.',
    `aws cloudformation execute-change-set ${changeSet} &&`,
    `aws cloudformation wait stack-update-complete ${at} &&`,
    template,
    `  jq -en 'input | all(.Resources[]; .DeletionPolicy == "Retain")' &&`,
    `aws cloudformation update-termination-protection ${at} --no-enable-termination-protection &&`,
    `aws cloudformation delete-stack ${at}`,
  ];
}

/** How a controller in a cluster is made to let go. */
export const CONTROLLER_ADVICE: Partial<Record<OldOwner['tool'], string>> = {
  ACK: 'Annotate its object with services.k8s.aws/deletion-policy: retain, then delete the object.',
  Crossplane: 'Give its managed resource deletionPolicy: Orphan, then delete that.',
  'Cluster API': 'Pause its machine pool, then remove the finalizers of its objects and delete them.',
  Terraform: 'Repeat this command with --state FILE, which prints the blocks that release it.',
};

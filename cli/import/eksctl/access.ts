import { policyPresets } from '../../../shared/spec/request/identity.ts';
import type { Field } from '../../input/field.ts';
import type { Draft } from '../draft.ts';
import { converted, copied, json, list, type Mapping, nested, readLater, type Table, text } from '../mapping.ts';
import { readNamedFile } from '../named-file.ts';

const KEY_FIELDS = ['publicKeyName', 'publicKey', 'publicKeyPath'];

const preset = (name: string): Mapping =>
  converted(`\`iam.presets: [${name}]\``, (field, draft) => {
    if (field.flag()) draft.append('iam.presets', name, field);
  });

function setPublicKey(draft: Draft, key: string, from: Field): void {
  if (key.includes('PRIVATE KEY'))
    throw from.refusal('InvalidField', 'This is a private key. Name the .pub file beside it.');
  draft.set('ssh.publicKey', key.trim(), from);
}

/** A key turns SSH on unless `allow` is false, in which case eksctl ignores the rest. */
const unlessDisallowed = (becomes: string, convert: (field: Field, draft: Draft) => void): Mapping =>
  converted(becomes, (field, draft) => {
    const allow = draft.group.get('ssh', 'allow');
    const isOn = allow ? allow.flag() : KEY_FIELDS.some((key) => draft.group.get('ssh', key));
    if (isOn) convert(field, draft);
    else draft.note(field, 'NoEffect', `${field.path} has no effect while SSH is not allowed, so it is left out.`);
  });

export const accessFields: Table = {
  iam: nested({
    instanceRoleARN: text('iam.role'),
    instanceProfileARN: text('iam.instanceProfile'),
    instanceRoleName: text('iam.roleName'),
    instanceRolePermissionsBoundary: text('iam.permissionsBoundary'),
    attachPolicyARNs: list('iam.policies'),
    attachPolicy: json('iam.inlinePolicy'),
    withAddonPolicies: nested({
      ...Object.fromEntries(policyPresets.map((name) => [name, preset(name)])),
      albIngress: preset('awsLoadBalancerController'),
    }),
  }),
  securityGroups: nested({
    attachIDs: list('network.securityGroups'),
    withShared: readLater('When both this and `withLocal` are false, `network.clusterSecurityGroup: false`'),
    withLocal: readLater('See `withShared`'),
  }),
  ssh: nested({
    allow: converted('`ssh`, by default with the key in `~/.ssh/id_rsa.pub`', (field, draft) => {
      if (!field.flag() || KEY_FIELDS.some((key) => draft.group.get('ssh', key))) return;
      setPublicKey(draft, readNamedFile(field, '~/.ssh/id_rsa.pub'), field);
    }),
    publicKeyName: unlessDisallowed('`ssh.keyName`', (field, draft) => draft.set('ssh.keyName', field.text(), field)),
    publicKey: unlessDisallowed('`ssh.publicKey`', (field, draft) => setPublicKey(draft, field.text(), field)),
    publicKeyPath: unlessDisallowed('`ssh.publicKey`, read from the file', (field, draft) =>
      setPublicKey(draft, readNamedFile(field), field),
    ),
    sourceSecurityGroupIds: unlessDisallowed('`ssh.sourceSecurityGroups`', (field, draft) => {
      for (const item of field.items()) draft.append('ssh.sourceSecurityGroups', item.text(), item);
    }),
    enableSsm: converted('`iam.policies: [AmazonSSMManagedInstanceCore]`, for a created role', (field, draft) => {
      if (!field.flag() || draft.get('iam.role') || draft.get('iam.instanceProfile')) return;
      draft.append('iam.policies', 'AmazonSSMManagedInstanceCore', field);
    }),
  }),
  disableIMDSv1: copied('metadata.tokens', (field) => (field.flag() ? 'required' : 'optional')),
  disablePodIMDS: converted('`metadata.hopLimit: 1`, with tokens required', (field, draft) => {
    if (!field.flag()) return;
    draft.set('metadata.hopLimit', 1, field);
    draft.set('metadata.tokens', 'required', field);
  }),
};

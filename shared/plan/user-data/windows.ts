import { win32 } from 'node:path';
import type { BootFile } from '../../spec/request/boot.ts';
import { unreadableBase } from './base-template.ts';
import type { BootDocument, BootInput } from './boot-input.ts';
import { lostSettings, secondBootstrap, strayBootstrapCalls } from './bootstrap-calls.ts';
import { withoutComments } from './handed-on.ts';
import { clusterDns, kubeletFlags } from './kubelet/arguments.ts';

const base64Bytes = (text: string): string => `[Convert]::FromBase64String('${Buffer.from(text).toString('base64')}')`;

const decoded = (text: string): string => `([Text.Encoding]::UTF8.GetString(${base64Bytes(text)}))`;

/** EC2Launch looks for its tags anywhere in the text, and PowerShell reads the script in the system's code page. */
const needsEncoding = (text: string): boolean =>
  /[^\t\r\n -~]|<[\s/]*(powershell|script|persist|detach|runAsLocalSystem)/i.test(text);

const literal = (text: string): string => (needsEncoding(text) ? decoded(text) : `'${text.replaceAll("'", "''")}'`);

const statement = (script: string): string => (needsEncoding(script) ? `Invoke-Expression ${decoded(script)}` : script);

const writeFile = ({ path, content }: BootFile): string[] => [
  `[void][IO.Directory]::CreateDirectory(${literal(win32.dirname(path))})`,
  `[IO.File]::WriteAllBytes(${literal(path)}, ${base64Bytes(content)})`,
];

function phase({ spec }: BootInput, when: 'before' | 'after'): string[] {
  const files = (spec.userData.files ?? []).filter((file) => (file.when ?? 'before') === when);
  return [...files.flatMap(writeFile), ...(spec.userData[when] ?? []).map(statement)];
}

export const callsWindowsBootstrap = (script: string): boolean =>
  /^[ \t]*[&.] .*(Start-EKSBootstrap\.ps1|\$EKSBootstrapScriptFile)/im.test(script);

/** PowerShell expands nothing in comments or single quotes. */
function expandsArguments(script: string): boolean {
  const code = withoutComments(script.replace(/<#.*?#>/gs, '')).replace(/("[^"\n]*")|'[^'\n]*'/g, '$1');
  return /\$\{?KubeletExtraArgs/i.test(code);
}

function bootstrap(input: BootInput, ownScript: string | undefined): string[] {
  const { cluster } = input;
  const parameters = Object.entries({
    EKSClusterName: cluster.name,
    APIServerEndpoint: cluster.endpoint,
    Base64ClusterCA: cluster.certificateAuthority,
    DNSClusterIP: clusterDns(cluster),
    ServiceCIDR: cluster.serviceCidr ?? '',
    KubeletExtraArgs: kubeletFlags(input, input.maxPods).join(' '),
  });
  const locate = '[string]$EKSBootstrapScriptFile = "$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1"';
  if (ownScript !== undefined) {
    const variables = parameters.map(([name, value]) => `[string]$${name} = ${literal(value)}`);
    return [locate, ...variables, statement(ownScript)];
  }
  const words = parameters.flatMap(([name, value]) => (value ? [`-${name}`, literal(value)] : []));
  return [locate, `& $EKSBootstrapScriptFile ${words.join(' ')} 3>&1 4>&1 5>&1 6>&1`];
}

export function windows(input: BootInput, baseText: string): BootDocument {
  const [, baseScript = '', baseOptions = ''] = /^\s*<powershell>(.*?)<\/powershell>(.*)$/is.exec(baseText) ?? [];
  const isBaseUnreadable = baseText.trim() !== '' && baseScript === '';
  const baseCalls = callsWindowsBootstrap(baseScript);
  const ownScript = input.spec.userData.bootstrap ?? (baseCalls ? baseScript.trim() : undefined);
  const dropsArguments = ownScript !== undefined && !expandsArguments(ownScript);
  const advice = 'Put $KubeletExtraArgs among its kubelet arguments, outside single quotes.';

  const lines = [
    ...(baseScript && !baseCalls ? [baseScript.trim()] : []),
    ...phase(input, 'before'),
    ...(input.bootstrapsItself ? bootstrap(input, ownScript) : []),
    ...phase(input, 'after'),
  ];
  return {
    text: lines.length > 0 ? `<powershell>\n${lines.join('\n')}\n</powershell>${baseOptions.trimEnd()}\n` : undefined,
    problems: [
      ...(isBaseUnreadable ? [unreadableBase('a <powershell> block')] : []),
      ...(baseCalls ? secondBootstrap(input) : []),
      ...strayBootstrapCalls(input, callsWindowsBootstrap, 'Move it to userData.bootstrap.'),
      ...(dropsArguments ? lostSettings(input, [], advice) : []),
    ],
  };
}

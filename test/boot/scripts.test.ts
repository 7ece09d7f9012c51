import { describe, expect, test } from 'vitest';
import { scratchRoot } from './support/scratch-root.ts';
import { AWKWARD_TEXTS, CLUSTER, render, scriptsOf, template } from './support/user-data.ts';

const KUBELET_CONFIG = 'etc/kubernetes/kubelet/kubelet-config.json';

/** Runs the scripts in order, as cloud-init does. */
function boot({ text }: { text: string }) {
  const node = scratchRoot('rpm', { [KUBELET_CONFIG]: '{}' });
  const results = scriptsOf(text).map((script) => node.run(script));
  expect(results.filter(({ status, stderr }) => status !== 0 || stderr !== '')).toEqual([]);
  return { ...node, calls: results.flatMap(({ calls }) => calls) };
}

describe.each(['al2023', 'al2', 'ubuntu'] as const)('on %s', (family) => {
  const files = AWKWARD_TEXTS.map((content, index) => ({ path: `/it's $(here)/${index}`, content, mode: '0640' }));

  test('files hold exactly what was written', () => {
    const node = boot(render(family, { userData: { files } }));

    expect(files.map(({ path }) => node.read(path))).toEqual(AWKWARD_TEXTS);
    expect(node.modeOf("/it's $(here)/0")).toBe('640');
    expect(node.has('expanded')).toBe(false);
  });

  test('commands and files for afterwards wait for kubelet, in a unit of their own', () => {
    const late = files.map((file) => ({ ...file, when: 'after' }));
    const node = boot(render(family, { userData: { files: late, after: ['cat it*/10 >seen'] } }));
    expect(node.has('seen')).toBe(false);
    expect(node.calls.at(-1)).toMatch(/^systemd-run .*\/var\/lib\/nodeyard\/after\/run$/);

    const unit = family === 'ubuntu' ? 'snap.kubelet-eks.daemon.service' : 'kubelet.service';
    node.write(`state/active/${unit}`, '');
    const { calls } = node.run(node.read('var/lib/nodeyard/after/run'));

    expect(calls).toEqual([`systemctl is-active --quiet ${unit}`]);
    expect(node.read('seen')).toBe(AWKWARD_TEXTS[10]);
    expect(files.map(({ path }) => node.read(path))).toEqual(AWKWARD_TEXTS);
  });
});

test.each(AWKWARD_TEXTS)('the command %j comes out of the MIME document as it went in', (command) => {
  const { text } = render('al2023', { type: 'managed', userData: { before: [command] } });

  expect(scriptsOf(text)).toEqual([`#!/bin/bash\n${command}\n`]);
});

test('neighbouring commands share a shell, and a script with its own #! line runs alone', () => {
  const before = ['name=shared', 'echo $name >>log', '#!/bin/sh\necho "alone $name" >>log; exit', 'echo last >>log'];

  expect(boot(render('al2023', { userData: { before } })).read('log')).toBe('shared\nalone \nlast\n');
});

describe('bootstrap.sh', () => {
  const request = {
    labels: { team: 'ml' },
    taints: ['gpu=yes:NoSchedule'],
    kubelet: { flags: ['--eviction-hard=nodefs.available<5%'] },
  };
  const kubeletArguments =
    '--node-labels=team=ml --register-with-taints=gpu=yes:NoSchedule --max-pods=29 --eviction-hard=nodefs.available<5%';
  const common = ['ml', '--b64-cluster-ca', CLUSTER.certificateAuthority, '--apiserver-endpoint', CLUSTER.endpoint];

  test('AL2 calls it with all that it would otherwise have to ask EKS for', () => {
    expect(boot(render('al2', request, { maxPods: 29 })).argumentsOf('bootstrap.sh')).toEqual([
      ...common,
      ...['--dns-cluster-ip', '172.20.0.10', '--ip-family', 'ipv4', '--service-ipv4-cidr', '172.20.0.0/16'],
      ...['--use-max-pods', 'false', '--kubelet-extra-args', kubeletArguments],
    ]);
  });

  test('Ubuntu calls it in a managed group too, and names the service range only for IPv6', () => {
    const cluster = { ...CLUSTER, ipFamily: 'ipv6', serviceCidr: 'fd30:1c53:5f8a::/108' } as const;

    const ipv4 = boot(render('ubuntu', { type: 'managed' })).argumentsOf('bootstrap.sh');
    const ipv6 = boot(render('ubuntu', {}, { cluster })).argumentsOf('bootstrap.sh');

    expect(ipv4).toEqual([...common, '--dns-cluster-ip', '172.20.0.10']);
    expect(ipv6.join(' ')).toContain('fd30:1c53:5f8a::a --ip-family ipv6 --service-ipv6-cidr fd30:1c53:5f8a::/108');
  });

  test('a stock managed AL2 group prepares kubelet and the disks, and leaves the call to EKS', () => {
    const config = { staticPodPath: AWKWARD_TEXTS.join() };

    const node = boot(render('al2', { type: 'managed', kubelet: { config }, volumes: { instanceStore: 'raid0' } }));

    expect(JSON.parse(node.argumentsOf('jq')[2] ?? '')).toEqual(config);
    expect(node.calls.at(-1)).toBe('setup-local-disks raid0');
    expect(node.has('state/bootstrap.sh')).toBe(false);
  });

  test.each([
    ['al2', 'kubelet.service'],
    ['ubuntu', 'snap.kubelet-eks.daemon.service'],
  ] as const)(
    "on %s, kubelet's unit merges the request's fields in after bootstrap.sh has written its own",
    (family, unit) => {
      const config = { clusterDNS: ['169.254.20.10'], kubeReserved: { cpu: '1' } };

      const node = boot(render(family, { kubelet: { config } }));
      const [, script = ''] =
        /^ExecStartPre=\/bin\/bash (.+)$/m.exec(node.read(`etc/systemd/system/${unit}.d/nodeyard-config.conf`)) ?? [];
      node.write('state/jq', '');
      node.run(node.read(script));

      expect(JSON.parse(node.argumentsOf('jq')[2] ?? '')).toEqual(config);
      expect(node.argumentsOf('bootstrap.sh').join(' ')).toContain('--dns-cluster-ip 169.254.20.10');
    },
  );

  test('a field that the image gives as a flag is given as one too, or refused where the flags belong to EKS', () => {
    const kubelet = { config: { logging: { verbosity: 4 } } };

    expect(boot(render('ubuntu', { kubelet })).argumentsOf('bootstrap.sh').at(-1)).toBe('--v=4');
    expect(render('al2', { type: 'managed', kubelet }).findings).toEqual(['FieldHasNoEffect kubelet.config']);
  });

  const own = '/etc/eks/bootstrap.sh "$CLUSTER_NAME" "$API_SERVER_URL" --kubelet-extra-args "$KUBELET_EXTRA_ARGS"';

  test.each([
    ['the request', { userData: { before: ['kubeadm version'], bootstrap: own } }, {}],
    ['the template', { userData: { before: ['kubeadm version'] } }, template(`#!/bin/bash\n${own}`)],
  ])("a call in %s takes the place of ours, and has the cluster's details in variables", (_, fields, base) => {
    const node = boot(render('al2', { ...request, ...fields }, { maxPods: 29, ...base }));

    expect(node.calls.map((call) => call.split(' ')[0])).toEqual(['kubeadm', 'systemctl', 'jq', 'bootstrap.sh']);
    expect(node.argumentsOf('bootstrap.sh')).toEqual([
      'ml',
      CLUSTER.endpoint,
      '--kubelet-extra-args',
      kubeletArguments,
    ]);
  });

  test('a script that would drop taints and flags on the way to kubelet is refused', () => {
    const bootstrap = '/etc/eks/bootstrap.sh ml --kubelet-extra-args "--node-labels=$NODE_LABELS"';

    expect(render('al2', { ...request, userData: { bootstrap } }).findings).toEqual([
      'FieldHasNoEffect taints',
      'FieldHasNoEffect kubelet.flags',
    ]);
  });

  const call = (value: string) => `/etc/eks/bootstrap.sh ml --kubelet-extra-args ${value}`;
  const findingsOf = (bootstrap: string) => render('al2', { ...request, userData: { bootstrap } }).findings;

  test.each([
    call('$KUBELET_EXTRA_ARGS'),
    call("'$KUBELET_EXTRA_ARGS'"),
    call('"\\$KUBELET_EXTRA_ARGS"'),
    call('--v=2 "$KUBELET_EXTRA_ARGS"'),
    call('--v=2 # "$KUBELET_EXTRA_ARGS" $NODE_TAINTS'),
    `# was: $KUBELET_EXTRA_ARGS\n${call('--v=2')}`,
    `echo "$KUBELET_EXTRA_ARGS"\n${call('--v=2')}`,
    `KUBELET_EXTRA_ARGS=--v=2\n${own}`,
  ])('a script that names the arguments and does not hand them on is refused: %s', (script) => {
    expect(findingsOf(script)).toContain('FieldHasNoEffect taints');
  });

  test.each([
    call('\\\n  "--v=2 $KUBELET_EXTRA_ARGS" # it\'s ours'),
    call('\'--v=2 \'"$KUBELET_EXTRA_ARGS"'),
    `ARGS="$KUBELET_EXTRA_ARGS --v=2"\n${call('"$ARGS"')}`,
    `KUBELET_EXTRA_ARGS="$KUBELET_EXTRA_ARGS --v=2"\n${own}`,
    `bash -c '${own}'`,
    '# no --kubelet-extra-args here\n/etc/eks/bootstrap.sh ml',
  ])('a script that hands them on is taken: %s', (script) => {
    expect(findingsOf(script)).toEqual([]);
  });

  test.each([
    "& $EKSBootstrapScriptFile -KubeletExtraArgs '$KubeletExtraArgs'",
    '& $EKSBootstrapScriptFile # $KubeletExtraArgs',
  ])('PowerShell is read in the same way: %s', (bootstrap) => {
    expect(render('windows', { taints: ['a:NoSchedule'], userData: { bootstrap } }).findings).toEqual([
      'FieldHasNoEffect taints',
    ]);
  });

  test("a template's NodeConfig, which only AL2023 reads, is warned of", () => {
    const base = template('apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {}');

    expect(render('al2', {}, base).problems).toMatchObject([
      { severity: 'warning', code: 'FieldHasNoEffect', path: 'launchTemplate' },
    ]);
  });

  test('a node is never bootstrapped twice', () => {
    const base = template(`#!/bin/bash\n${own}`);

    expect(render('al2', { userData: { before: [own] } }).findings).toEqual([
      'BootstrapCalledTwice userData.before[0]',
    ]);
    expect(render('al2', {}, template(`#cloud-config\nruncmd:\n  - ${own}`)).findings).toEqual([
      'BootstrapCalledTwice launchTemplate',
    ]);
    expect(render('al2', { type: 'managed' }, base).findings).toEqual(['BootstrapCalledTwice launchTemplate']);
    expect(render('al2', { userData: { bootstrap: own } }, base).findings).toEqual([
      'BootstrapCalledTwice launchTemplate',
    ]);
  });
});

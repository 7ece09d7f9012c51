import * as z from 'zod';

const countOrPercent = z.union([z.int().min(0), z.string().regex(/^\d+%$/)]);

const workloadSchema = z.strictObject({
  name: z.string().min(1),
  namespace: z.string().default('default'),
  replicas: z.int().min(0),
  onePerNode: z.boolean().default(false),
  nodeSelector: z.record(z.string(), z.string()).default({}),
  /** The keys of the taints that its pods put up with. */
  tolerates: z.array(z.string()).default([]),
  /** Of its pods. */
  annotations: z.record(z.string(), z.string()).optional(),
  startSeconds: z.number().min(0).default(5),
  graceSeconds: z.number().min(0).default(30),
  /** Makes it a job: each pod succeeds after this long and is not replaced. */
  runSeconds: z.number().positive().optional(),
  budget: z
    .union([z.strictObject({ minAvailable: countOrPercent }), z.strictObject({ maxUnavailable: countOrPercent })])
    .optional(),
});
export type Workload = z.output<typeof workloadSchema>;

const objectSchema = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string(), namespace: z.string().optional() }),
});

/** What a world can say about the inside of a cluster. Stating a key again replaces it; `objects` adds. */
export const settingsSchema = z.strictObject({
  cluster: z.string().min(1),
  reachable: z.boolean().optional(),
  /** A relay of deploy/cluster-access.yml, which reaches the cluster even when nothing else does. */
  relay: z.enum(['active', 'inactive']).optional(),
  /** EKS writes a managed group's role into aws-auth with its path, as containers-roadmap 926 and 1669 report. */
  awsAuthKeepsPath: z.boolean().optional(),
  /** Which of the RBAC files in deploy/ have been applied. Unset means all. */
  rbac: z.array(z.enum(['nodes', 'aws-auth', 'addons'])).optional(),
  /** `own-role`: it needs no policy on the node role. `absent`: nodes are not Ready until an add-on brings one. */
  cni: z.enum(['installed', 'own-role', 'absent']).optional(),
  /** Installed by somebody else, as Helm would. */
  devicePlugins: z.array(z.enum(['efa', 'nvidia', 'neuron'])).optional(),
  /** The next `nodes` nodes that have the resource advertise `count` fewer than they should. */
  missingDevices: z
    .strictObject({ resource: z.string(), count: z.int().min(1).default(1), nodes: z.int().min(0).default(1) })
    .optional(),
  /** For a kubeadm cluster: the bearer token that it accepts. Unset, it accepts the one that the request names. */
  token: z.string().optional(),
  workloads: z.array(workloadSchema).optional(),
  objects: z.array(objectSchema).optional(),
});
export type Settings = z.output<typeof settingsSchema>;
export type StatedSettings = z.input<typeof settingsSchema>;

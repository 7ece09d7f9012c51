import * as z from 'zod';

const seconds = (fallback: number) => z.number().min(0).default(fallback);

/** In seconds. The defaults add up to the two minutes to Ready that public logs show. */
export const timingsSchema = z.strictObject({
  /** From `CreateNodegroup` until its ASG exists. */
  nodegroupSetup: seconds(35),
  /** From a change to an ASG until it acts. */
  scaling: seconds(5),
  /** From `pending` to `running`. */
  launch: seconds(15),
  /** From `running` to a Ready node. */
  boot: seconds(60),
  /** From `shutting-down` to `terminated`. */
  terminate: seconds(45),
  /** How long an interface outlives its instance. */
  interfaceLinger: seconds(20),
  /** From an ASG's failed launch to its next try. */
  launchRetry: seconds(60),
  profilePropagation: seconds(8),
  accessEntryPropagation: seconds(3),
  configUpdate: seconds(10),
  /** From a node group's last instance until the group is gone. */
  nodegroupCleanup: seconds(60),
  /** How long EKS waits for nodes to join, or for one to drain. */
  nodegroupTimeout: seconds(900),
  /** From an account's vending until a role can be assumed in it, and until it has clusters. */
  vendedRole: seconds(120),
  vendedCluster: seconds(720),
});

export type Timings = z.output<typeof timingsSchema>;

const shortageSchema = z.strictObject({
  instanceType: z.string().optional(),
  /** A name or an id. */
  zone: z.string().optional(),
  market: z.enum(['on-demand', 'spot']).optional(),
  /** How many more can still be launched. */
  available: z.int().min(0).default(0),
  forSeconds: z.number().positive().optional(),
});

const faultSchema = z.strictObject({
  /** `CreateNodegroup`, `eks:CreateNodegroup` or `ec2:Describe*`. */
  operation: z.string().min(1),
  /** The error's code on the wire. */
  error: z.string().min(1),
  message: z.string().optional(),
  status: z.int().min(400).max(599).optional(),
  times: z.int().positive().optional(),
  forSeconds: z.number().positive().optional(),
  /** The call takes effect, and only its answer is replaced. */
  afterEffect: z.boolean().optional(),
});

/** What goes wrong. Stating a condition again replaces it. */
export const conditionsSchema = z
  .strictObject({
    shortages: z.array(shortageSchema),
    faults: z.array(faultSchema),
    /** Each entry ends the next node group creation in `CREATE_FAILED`. */
    nodegroupFailures: z.array(z.strictObject({ code: z.string().min(1), message: z.string().optional() })),
    /** Every launch fails with this message. */
    launchFailure: z.string().min(1).or(z.literal(false)),
    /** Ids of images whose instances run but never join. */
    badImages: z.array(z.string()),
    throttling: z.boolean(),
    /** Whether deploy/event-forwarding.yml is installed. Unset, it is. */
    forwardsEvents: z.boolean(),
    /** How long a new EC2 resource reads as not found, and how far reads of ASGs and lists of nodes lag. */
    staleReadSeconds: z.number().min(0),
    /** Each such read lags by another share of that time, so a later one may be the older. */
    unevenLag: z.boolean(),
    /** Which instance of the fullest zone an ASG ends. With `any`, ties between zones fall at random too. */
    scaleInVictim: z.enum(['default', 'oldest', 'newest', 'any']),
    /** Every list starts with an empty page that has a token. */
    emptyPages: z.boolean(),
    /** The most items on any page. */
    pageSize: z.int().positive(),
  })
  .partial();

type Stated = z.output<typeof conditionsSchema>;
type Expiring<T> = T & { until?: number };

export type Shortage = Expiring<z.output<typeof shortageSchema>>;
export type Fault = Expiring<z.output<typeof faultSchema>>;
export type Conditions = Omit<Stated, 'shortages' | 'faults'> & { shortages?: Shortage[]; faults?: Fault[] };

import { type ErrorClass, Failure } from '../spec/errors.ts';

/** By the SDK's `error.name`. The first match wins. */
const CLASS_BY_NAME: [RegExp, ErrorClass][] = [
  [/Throttl|RequestLimitExceeded|TooManyRequests|ProvisionedThroughputExceeded|RateExceeded/, 'Transient'],
  [
    /ResourceContention|ScalingActivityInProgress|ConcurrentModification|TimeoutError|RequestTimeout|ExpiredToken|RequestExpired/,
    'Transient',
  ],
  [
    /AccessDenied|UnauthorizedOperation|AuthFailure|OptInRequired|CredentialsProviderError|InvalidClientTokenId/,
    'Denied',
  ],
  [/Forbidden|UnrecognizedClient|SignatureDoesNotMatch|InvalidSignature|PendingVerification|^Blocked$/, 'Denied'],
  [/Insufficient.*Capacity|ReservationCapacityExceeded/, 'Capacity'],
  [/LimitExceeded/, 'Quota'],
  [/AlreadyExists|\.Duplicate|InUse|DependencyViolation|DeleteConflict|IdempotentParameterMismatch/, 'Conflict'],
];

const NOT_FOUND = /NotFound|NoSuchEntity|InvalidPlacementGroup\.Unknown/;

const NEXT_ACTIONS: Record<ErrorClass, string> = {
  Transient: 'Apply the request again.',
  Capacity: 'Try later, or allow other zones or instance types.',
  Quota: 'Raise the quota in Service Quotas, then apply again.',
  Denied: 'Run `nodeyard doctor` to see what the account lacks.',
  Invalid: 'Correct the request and apply it again.',
  Conflict: 'Remove what is in the way, then try again.',
};

interface SdkError extends Error {
  code?: string;
  $metadata?: { httpStatusCode?: number };
}

/** EKS and Auto Scaling try a launch template with the caller's rights, and report a denial as a bad request. */
const DENIED_DRY_RUN = /not authorized to (launch instances|use launch template)/i;

function classOf({ name, code, message, $metadata }: SdkError): ErrorClass | undefined {
  if ($metadata && DENIED_DRY_RUN.test(message)) return 'Denied';
  const named = CLASS_BY_NAME.find(([pattern]) => pattern.test(name));
  if (named) return named[1];
  const status = $metadata?.httpStatusCode;
  if (status) return status >= 400 && status < 500 && status !== 429 ? 'Invalid' : 'Transient';
  return /^E(CONN|PIPE|TIMEDOUT|AI_AGAIN|NOTFOUND|NETUNREACH|HOSTUNREACH)/.test(code ?? '') ? 'Transient' : undefined;
}

/** The classed form of an error from AWS or the network. Any other error is a bug, and gives `undefined`. */
export function classify(error: unknown): Failure | undefined {
  if (error instanceof Failure) return error;
  if (!(error instanceof Error)) return undefined;
  const errorClass = classOf(error);
  return (
    errorClass &&
    new Failure(errorClass, error.name, error.message, { nextAction: NEXT_ACTIONS[errorClass], cause: error })
  );
}

export const isNotFound = (error: unknown): boolean => error instanceof Error && NOT_FOUND.test(error.name);

/** The answer to a call, or `undefined` where AWS says that the thing does not exist. */
export async function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

/** The answer, or `undefined` where AWS or the cluster gave none. For a look that is only an aid. */
export const unlessFailed = <T>(look: Promise<T>): Promise<T | undefined> =>
  look.catch((error) => {
    if (!classify(error)) throw error;
    return undefined;
  });

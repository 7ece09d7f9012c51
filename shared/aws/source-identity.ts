const LONGEST = 64;
/** The caller chooses the session's name, so that comes last and is cut first. */
const LONGEST_ROLE = 30;

/** Who asked, as STS takes it: `444455556666.research-ci.build-17`. CloudTrail shows it with every call of the session. */
export function sourceIdentityOf(requestedBy: string): string {
  const [, account, role = '', session] =
    /^arn:[^:]+:sts::(\d{12}):assumed-role\/([^/]+)\/(.*)$/.exec(requestedBy) ?? [];
  const name = account
    ? `${account}.${role.replace(/^AWSReservedSSO_/, '').slice(0, LONGEST_ROLE)}.${session}`
    : requestedBy.replace(/^arn:[^:]+:\w+::(\d{12}):(?:.*\/)?/, '$1.');
  return name.replace(/[^\w+=,.@-]/g, '-').slice(0, LONGEST);
}

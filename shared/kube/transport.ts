export interface KubeRequest {
  endpoint: string;
  /** PEM in base64, as EKS describes it. */
  certificateAuthority: string;
  method: string;
  /** With its query string. */
  path: string;
  headers: Record<string, string>;
  body?: string;
}

export interface KubeResponse {
  status: number;
  body: string;
}

/** Rejects when the cluster cannot be reached. */
export type KubeTransport = (request: KubeRequest) => Promise<KubeResponse>;

/** What a relay answers to a `KubeRequest`. Relays are updated account by account, so this must stay compatible. */
export type RelayAnswer =
  { status: number; gzippedBody: string } | { error: 'Refused' | 'TooLarge' | 'Unreachable'; message: string };

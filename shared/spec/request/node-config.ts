import * as z from 'zod';
import { jsonObject, scalarText } from './values.ts';

const texts = z.array(z.string());

/** The `spec` of nodeadm's NodeConfig. nodeadm skips what it does not know, so a typo has to be caught here. */
export const nodeConfig = z
  .strictObject({
    cluster: z
      .strictObject({
        name: z.string(),
        apiServerEndpoint: z.string(),
        certificateAuthority: z.base64(),
        cidr: z.string(),
        enableOutpost: z.boolean(),
        id: z.string(),
      })
      .partial(),
    containerd: z.strictObject({ config: z.string(), baseRuntimeSpec: jsonObject }).partial(),
    featureGates: z.record(z.string(), z.boolean()),
    instance: z
      .strictObject({
        environment: z.record(z.string(), z.record(z.string(), scalarText(z.string()))),
        localStorage: z
          .strictObject({
            strategy: z.enum(['RAID0', 'RAID10', 'Mount']),
            mountPath: z.string(),
            disabledMounts: z.array(z.enum(['Containerd', 'PodLogs', 'SOCI'])),
          })
          .partial(),
        network: z.strictObject({ domains: texts, nameservers: texts }).partial(),
      })
      .partial(),
    kubelet: z.strictObject({ config: jsonObject, flags: texts, maxPodsExpression: z.string() }).partial(),
  })
  .partial();

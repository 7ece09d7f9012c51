import * as z from 'zod';
import { formatted, scalarText } from './values.ts';

const NAME = '[A-Za-z0-9]([\\w.-]{0,61}[A-Za-z0-9])?';
const DNS_LABEL = '[a-z0-9]([a-z0-9-]*[a-z0-9])?';
const NAME_RULE = 'up to 63 letters, digits, "-", "_" and ".", starting and ending with a letter or digit';

/** Kubernetes' qualified name, which labels, taints and annotations share. */
export const qualifiedName = (code: string, noun: string): z.ZodString =>
  formatted(
    code,
    new RegExp(`^((?=[^/]{1,253}/)${DNS_LABEL}(\\.${DNS_LABEL})*/)?${NAME}$`),
    `${noun}. Use ${NAME_RULE}, after an optional prefix such as example.com/`,
  );

export const labelValue = (code: string, noun: string): z.ZodType<string, string | number | boolean> =>
  scalarText(formatted(code, new RegExp(`^(${NAME})?$`), `${noun}. Use ${NAME_RULE}`));

export const labels = z.record(
  qualifiedName('InvalidLabel', 'a label key'),
  labelValue('InvalidLabel', 'a label value'),
);

/** NVIDIA's own label, with which `false` keeps its device plugin off a node. */
export const WANTS_NVIDIA_PLUGIN = 'nvidia.com/gpu.deploy.device-plugin';

export const annotations = z.record(qualifiedName('InvalidAnnotation', 'an annotation key'), scalarText(z.string()));

// EC2 takes any character, but the same tags go on IAM and EKS resources, which take only these.
const TAG_CHARACTER = '[\\p{L}\\p{N}\\p{Zs}_.:/=+@-]';
const TAG_RULE = 'letters, digits, spaces and _ . : / = + - @';

export const tags = z.record(
  formatted('InvalidTag', new RegExp(`^${TAG_CHARACTER}{1,128}$`, 'u'), `a tag key. Use 1 to 128 ${TAG_RULE}`),
  scalarText(
    formatted('InvalidTag', new RegExp(`^${TAG_CHARACTER}{0,256}$`, 'u'), `a tag value. Use up to 256 ${TAG_RULE}`),
  ),
);

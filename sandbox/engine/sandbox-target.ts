import type { Host } from '../../shared/aws/host.ts';
import { PRICE_PARTITION, type StoredPrice } from '../../shared/cost/price-cache.ts';
import { parseOperatorConfig } from '../../shared/spec/operator-config/parse.ts';
import { deleteItem, queryItems } from '../../shared/store/items.ts';
import { rehearse } from '../aws/rehearsal.ts';
import { isMapping } from '../aws/world/facts.ts';
import { partitionOf } from '../aws/zones.ts';
import { createSimulation, type Snapshot } from './simulation.ts';
import { embeddedConfig } from './stack.ts';
import { readStateFile, replaceFile } from './state-file.ts';
import type { Target, TargetOptions } from './target.ts';
import { nativeTime } from './time-globals.ts';

const HUB_REGIONS: Record<string, string> = { aws: 'us-east-1', 'aws-cn': 'cn-north-1', 'aws-us-gov': 'us-gov-west-1' };

const exampleConfigIn = (partition: string): unknown =>
  JSON.parse(JSON.stringify(embeddedConfig()).replaceAll('arn:aws:', `arn:${partition}:`));

/** The pipeline keeps a price for a day, which would hide those that a world has just stated. */
async function forgetPrices(host: Host): Promise<void> {
  const stored = await queryItems<StoredPrice>(host, PRICE_PARTITION);
  await Promise.all(stored.map(({ key }) => deleteItem(host, { pk: PRICE_PARTITION, sk: key })));
}

/** The table, the executions and simulated AWS are saved together at the end, so a killed command leaves no trace. */
export function openSandbox({ file, isWriter, telemetry, config, region = '' }: TargetOptions): Target {
  const snapshot = file ? readStateFile<Snapshot>(file, JSON.parse) : undefined;
  // A fleet yields to the requests that come after it, and here commands can follow one another in no time.
  const fleets = Object.values(snapshot?.executions ?? {}).filter(({ stateMachine }) => stateMachine === 'fleet');
  const afterFleets = fleets.flatMap(({ status, startedAt }) => (status === 'RUNNING' ? startedAt + 1 : []));
  const startsAt = Math.max(snapshot?.now ?? 0, nativeTime.now(), ...afterFleets);
  const partition = partitionOf(snapshot?.region ?? region);
  const simulation = createSimulation({
    config: parseOperatorConfig(config ?? exampleConfigIn(partition)),
    region: HUB_REGIONS[partition],
    snapshot,
    startsAt,
    telemetry,
  });
  const { engine, aws } = simulation;

  return {
    ...simulation,
    sleep: engine.clock.sleep,
    async addWorld(document) {
      aws.addWorld(document);
      if ([document].flat().some((entry) => isMapping(entry) && 'Prices' in entry))
        await forgetPrices(engine.hostFor());
    },
    assumptions: () => aws.assumptions,
    rehearsal: rehearse(aws),
    async recover() {},
    async save() {
      await engine.clock.sleep(0);
      if (file && isWriter) replaceFile(file, JSON.stringify(simulation.snapshot()));
    },
  };
}

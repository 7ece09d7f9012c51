import type { GroupStatus } from '../../shared/spec/status.ts';
import type { Screen } from './screen.ts';
import { causeLines, nodeTable, readyText, rollText, secondsOf, stateText } from './status.ts';
import { cut, duration, printable, wrap } from './text.ts';

const NODES_SHOWN = 12;

/** Shows the groups that are being worked on, and optionally a line that sums them up. */
export type Progress = (statuses: GroupStatus[], summary?: string) => void;

function liveLines(status: GroupStatus, isAlone: boolean, screen: Screen): string[] {
  const { colors, width } = screen;
  const { name, state, steps, waitingFor, instances = [] } = status;
  const title = `${colors.bold(cut(name, status.roll ? 20 : 30))}  ${stateText(state, colors)}  ${readyText(status)} ready${status.roll ? `, ${rollText(status)}` : ''}`;
  if (!isAlone)
    return [
      `${title}  ${colors.dim(cut(status.settled || status.roll ? '' : (steps.at(-1)?.step ?? ''), Math.max(width - 70, 18)))}`,
    ];
  const unready = instances.filter((node) => node.state !== 'Ready');
  const shown = instances.length > NODES_SHOWN ? unready.slice(0, NODES_SHOWN) : instances;
  return [
    title,
    ...steps.slice(-10).map((step) => {
      const mark = step.seconds === undefined ? colors.cyan('›') : colors.green('✓');
      return `  ${mark} ${step.step.padEnd(24)} ${colors.dim(duration(secondsOf(step)))}`;
    }),
    ...(waitingFor
      ? [colors.dim(cut(`    waiting for ${printable(waitingFor).replaceAll('\n', ' ')}`, width - 1))]
      : []),
    ...nodeTable(shown, screen),
  ];
}

/** What can be said of a group now. Each subject gets a line when its text changes. */
function statements({
  state,
  nodes,
  roll,
  steps,
  waitingFor,
  instances = [],
  generation,
}: GroupStatus): [string, string][] {
  const perNode = instances.length <= NODES_SHOWN ? instances : [];
  return [
    ...steps.map(({ step, startedAt }): [string, string] => [`${generation} ${step} ${startedAt}`, step]),
    ['roll', rollText({ roll }) ?? ''],
    ['wait', waitingFor ? `waiting for ${waitingFor}` : ''],
    ...perNode.map(({ instanceId, state: nodeState }): [string, string] => [
      instanceId,
      `node ${instanceId} ${nodeState}`,
    ]),
    ['state', `${state}, ${nodes.ready}/${nodes.desired} ready`],
  ];
}

/** Redraws in place on a terminal. Elsewhere it writes a plain line for each thing that happens. */
export function createProgress(screen: Screen): Progress {
  const started = Date.now();
  const said = new Map<string, string>();
  const isNew = (subject: string, text: string): boolean => {
    const before = said.get(subject);
    said.set(subject, text);
    return text !== '' && text !== before;
  };
  const stamped = (text: string): string[] =>
    wrap(text, screen.width, `${duration((Date.now() - started) / 1000).padStart(6)}  `, ' '.repeat(10));

  return (statuses, summary) => {
    for (const status of statuses) {
      const { id, name, cause, settled } = status;
      const news = screen.isLive ? [] : statements(status).filter(([subject, text]) => isNew(`${id} ${subject}`, text));
      screen.progress(news.flatMap(([, text]) => stamped(`${name}: ${text}`)));
      // A failed group settles only after its clean-up, and its cause should not wait for that.
      if (cause && !settled && isNew(`${id} cause`, cause.code)) screen.progress([name, ...causeLines(cause, screen)]);
    }
    if (screen.isLive) {
      const lines = statuses.flatMap((status) => liveLines(status, statuses.length === 1, screen));
      screen.redraw(['', ...(summary ? [cut(summary, screen.width - 1)] : []), ...lines]);
    } else if (summary && isNew('summary', summary)) screen.progress(stamped(summary));
  };
}

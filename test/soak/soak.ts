import { createHash } from 'node:crypto';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { Refusal } from '../../shared/spec/errors.ts';
import { seededDice } from '../capacity/dice.ts';
import { look, tagsOf } from '../lifecycle/support/look.ts';
import { openYard } from '../support/open-yard.ts';
import { firstChoices, LONGEST_LAG, MOVES, requestFor, setWorkloads, worldFor } from './scenario.ts';

const STARTS_AT = Date.parse('2027-01-04T09:00:00Z');

const WEIGHTED_MOVES = Object.entries(MOVES).flatMap(([kind, entry]) => {
  const [weight, move] = Array.isArray(entry) ? entry : [1, entry];
  return Array(weight).fill([kind, move]);
});

/** What any run may end with: a bad image, a budget that holds, a full reservation, or a request that has grown meanwhile. */
const ORDINARY_CAUSES = [
  'NodeDidNotJoin',
  'ImageDoesNotBoot',
  'NodeCreationFailure',
  'DrainBlocked',
  'PodEvictionFailure',
  'ReservationFull',
  'NeedsConsent',
];

/** A request may be refused, and so may a call of somebody else's that comes at a bad moment. */
function unlessRefused(error) {
  // The client takes these for passing faults, and a run in which the API only crashed would find nothing wrong.
  if (error.code === 'InternalError' || error.code === 'GatewayUnavailable') throw error;
  if (error instanceof Refusal || error.name === 'Transient' || error.$metadata) return `refused: ${error.message}`;
  throw error;
}

/** An instance that reads could not show when its group's tags changed gets them from the next sweep. No other may wait. */
async function awaitLateTags({ yard, choices, instances, retaggedAt }, name) {
  const mistagged = instances(name).filter((instance) => tagsOf(instance).tier !== choices.get(name).note);
  const isLate = ({ LaunchTime }) => new Date(LaunchTime).getTime() >= retaggedAt.get(name) - LONGEST_LAG * 1000;
  if (mistagged.length > 0 && mistagged.every(isLate)) await yard.advance(5 * 60);
}

/** Judges the group as it was left. Nothing is applied again first. */
async function findingsOn(soak, name) {
  const { yard, choices, excuses, applied } = soak;
  const status = await yard.status(name).catch(() => undefined);
  if (!status) return [];
  const { state, cause, problems, correlationId } = status;
  if (state === 'Deleted')
    return yard.aws.leftovers(status.id).map(({ kind }) => `Tell the truth: ${name} is Deleted, and a ${kind} is left`);
  if (cause) {
    // Undoing needs capacity and a cluster too, and a budget that lets a failed growth shrink again.
    const isHeld = cause.code !== 'DrainBlocked' && /failed too: \S+ did not drain/.test(cause.message);
    const mayNotUndo = excuses.length > 0 || isHeld || cause.message.includes('reservation does not have');
    const isExplained =
      [...ORDINARY_CAUSES, ...excuses].includes(cause.code) && (mayNotUndo || !cause.message.includes('failed too'));
    return isExplained ? [] : [`It fails for no reason: ${name}, ${correlationId}: ${cause.code}: ${cause.message}`];
  }
  const isOwn = JSON.stringify(applied.get(status.id)) === JSON.stringify(requestFor(choices.get(name)));
  if (!isOwn || problems.some(({ code }) => code === 'ChangeNotMade')) return [];
  await awaitLateTags(soak, name);
  const { changes } = await yard.plan(requestFor(choices.get(name)));
  const left = changes.filter((change) => change.action !== 'none');
  return left.length > 0 ? [`Tell the truth: ${name} is ${state}, and its plan has: ${JSON.stringify(left)}`] : [];
}

/** Once every wait has run out and no budget holds a pod, healing has ended, and has left no node that is well cordoned. */
async function afterIncidents(soak) {
  const { yard, cluster, region, choices } = soak;
  setWorkloads(soak, [...choices.keys()]);
  await yard.advance(30 * 60);
  await yard.settle();
  const isWell = ({ instanceId, ready }) => ready && !region().instances[instanceId].fault;
  const isHealing = () =>
    yard.executions.some(({ stateMachine, status }) => stateMachine === 'heal' && status === 'RUNNING');
  const left = () =>
    cluster.nodes().filter((node) => isWell(node) && (node.cordoned || node.annotations['nodeyard/cordoned']));
  for (let tries = 0; tries < 6 && isHealing() && left().length > 0; tries++) await yard.advance(5 * 60);
  await yard.settle();
  const failed = yard.executions.filter(({ stateMachine, status }) => stateMachine === 'heal' && status === 'FAILED');
  return [
    ...left().map(({ instanceId }) => `Undo whole: ${instanceId} is well, and left cordoned`),
    ...failed.map(({ name, cause }) => `It fails for no reason: ${name}: ${cause}`),
  ];
}

/** One random story through the real state machines. Gives what was wrong, and the story. */
export async function soak(seed: number, onYard = (_yard) => {}) {
  // Neighbouring seeds of the dice begin alike.
  const dice = seededDice(createHash('sha256').update(`${seed}`).digest().readUInt32BE());
  const findings = [];
  const note = (breach) => findings.push(`${breach} (${Math.round((Date.now() - STARTS_AT) / 1000)} s)`);
  subscribe('nodeyard:breach', note);
  const world = worldFor(dice);
  const { random } = Math;
  // Retries have jitter.
  const jitter = seededDice(seed);
  Math.random = () => jitter.below(1e6) / 1e6;
  const yard = await openYard({ world, startsAt: STARTS_AT, keepsHistory: false, patienceHours: 2 });
  const story = [
    JSON.stringify({
      ...world,
      timings: undefined,
      CapacityReservations: world.CapacityReservations[0].TotalInstanceCount,
    }),
  ];
  onYard(yard);

  try {
    const names = dice.chance(0.25) ? ['a', 'b'] : ['a'];
    const choices = new Map(names.map((name) => [name, firstChoices(dice, name)]));
    const applied = new Map();
    const retaggedAt = new Map();
    const submit = async (request, options) => {
      const answer = await yard.submit(request, options);
      if (applied.get(answer.status.id)?.tags?.tier !== request.tags?.tier) retaggedAt.set(request.name, Date.now());
      applied.set(answer.status.id, request);
      return answer;
    };
    const state = {
      ...look(yard),
      yard: Object.create(yard, { submit: { value: submit } }),
      dice,
      choices,
      applied,
      retaggedAt,
      excuses: [],
      hasIncidents: false,
    };
    for (const first of choices.values()) {
      story.push(`first ${JSON.stringify(first)} ${await submit(requestFor(first)).then(() => '', unlessRefused)}`);
    }
    setWorkloads(state, names);
    await (dice.chance(0.85) ? yard.settle() : yard.advance(dice.below(20)));

    for (let moves = 2 + dice.below(6); moves > 0; moves--) {
      const [[kind, move], name] = [dice.pick(WEIGHTED_MOVES), dice.pick(names)];
      const at = Math.round((Date.now() - STARTS_AT) / 1000);
      story.push(`${at} s: ${kind} ${name} ${(await (async () => move(state, name))().catch(unlessRefused)) ?? ''}`);
      await (dice.chance(0.25) ? yard.settle() : yard.advance(dice.pick([0, 1, 3, 8, 20, 45]) + dice.below(3)));
      // Two requests of one millisecond have no order.
      await yard.advance(0.001);
    }
    await yard.settle();
    for (const name of names) await yard.api.resumeGroup(yard.idOf(name)).catch(unlessRefused);
    await yard.settle();
    // What the pipeline has left for an ASG to do shows soon.
    await yard.advance(150);
    await yard.settle();
    if (state.hasIncidents) findings.push(...(await afterIncidents(state)));
    for (const name of names) findings.push(...(await findingsOn(state, name)));
  } catch (error) {
    findings.push(`It does not settle: ${error.stack.slice(0, 1500)}`);
  } finally {
    unsubscribe('nodeyard:breach', note);
    Math.random = random;
    yard.close();
  }
  return { findings, story };
}

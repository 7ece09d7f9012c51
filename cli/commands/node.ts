import type { Selector } from '../../shared/spec/api-fleet.ts';
import { findGroupOfNode } from '../session/find-group.ts';
import type { Result } from '../session/result.ts';
import { type ChangeFlags, connectFor, reviewAndFollow } from '../session/review.ts';
import type { Session } from '../session/session.ts';

type NodeFlags = ChangeFlags & Selector;

const command =
  (operation: 'replaceNode' | 'rebootNode') =>
  async (session: Session, node: string, flags: NodeFlags): Promise<Result> => {
    const { account, region, cluster, name } = flags;
    const target = await connectFor(session, flags);
    const { id } = await findGroupOfNode(target.api, node, { account, region, cluster, name });
    return reviewAndFollow(session, target, flags, (options) => target.api[operation](id, node, options));
  };

export const replace = command('replaceNode');
export const reboot = command('rebootNode');

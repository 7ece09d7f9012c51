import { roleNameOf } from '../group/inventory.ts';
import { instanceProfile } from '../resources/instance-profile.ts';
import { converge } from '../resources/lifecycle.ts';
import { grantAccess } from '../resources/node-access.ts';
import { nodeRole } from '../resources/node-role.ts';
import { DONE, type Outcome, type Run } from '../runs/run.ts';
import { withPlan } from '../runs/scope.ts';
import { addRoleUser } from '../store/role-users.ts';

export async function prepareIdentity(run: Run): Promise<Outcome> {
  const { plan, scope } = await withPlan(run);
  const roleName = roleNameOf(plan);
  if (roleName) await addRoleUser(run.host, roleName, { groupId: run.record.id, access: plan.access });
  if (plan.role) await converge(scope, nodeRole, plan.role);
  // Access comes before the profile: running nodes take on a new role as soon as their profile holds it.
  if (plan.access) await grantAccess(scope, plan.access);
  if (plan.instanceProfile) await converge(scope, instanceProfile, plan.instanceProfile);
  return DONE;
}

/* `elect --controller`: deposes the controller, and waits until the next one is seen to work. Requests stay, and the
 * next controller goes on with them. It needs no lock, since a run that hangs on the controller may hold it. */
#pragma once
#include "ops/task/task.h"
#include "report/cluster/controller.h"

/* False if there is no outcome to show. With one, the error is filled too unless a new controller acts and every broker
 * that was compared has heard from it. */
bool elect_controller(struct task *task, struct controller_outcome *outcome);

/* Everything that speaks against carrying out a plan, all at once. Pure. */
#pragma once
#include "check/inputs.h"

struct findings preflight_findings(struct arena *arena, const struct preflight *preflight);
/* NULL if the plan may go ahead. A fault of the file outranks no access, and that the cluster's state. Being busy
 * invites a retry, so it stands only if waiting would fix everything. */
const struct finding *gravest_refusal(const struct findings *findings);

struct findings plan_file_findings(struct arena *arena, const struct plan *plan); /* those of IN_FILE */
/* These give the gravest refusal as an error. */
bool require_no_refusal(const struct findings *findings, struct error *err);
bool require_rules(const struct preflight *preflight, struct error *err);
bool require_zookeeper_controller(const struct cluster *cluster, struct error *err); /* the rules of IN_EACH_WRITE */

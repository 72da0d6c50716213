/* The part of plan_repair for ACLs, quotas and SCRAM users. */
#pragma once
#include "rollback/repair_parts.h"

void repair_access(struct repairer *r);

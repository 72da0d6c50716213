/* The part of plan_repair for lost configs of topics and brokers. */
#pragma once
#include "rollback/repair_parts.h"

void repair_configs(struct repairer *r);

/* What a step would leave behind, applied to a run and a cluster in memory: for dry runs. */
#pragma once
#include "steps/step.h"

/* The step's own writes. What it keeps of the step is copied into `arena`. */
void pretend_step(struct arena *arena, const struct step *step, struct run *run, struct cluster *cluster);
/* A controller that does at once all that it was asked, with brokers that catch up at once. */
/* This also fills and frees the disks in `cluster->view`, if there is one. */
void pretend_controller(const struct run *run, struct cluster *cluster);

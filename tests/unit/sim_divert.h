/* How the simulation takes the place of a function that mk/simulation.mk names: the linker sends zkadmin's calls to
 * simulated_NAME, which passes them on to real_NAME in the other tests. */
#pragma once
#include "sim.h"

#define DIVERT(name)                                                                                                   \
    __typeof__(name) simulated_##name __asm__("__wrap_" #name);                                                        \
    __typeof__(name) real_##name __asm__("__real_" #name)

extern struct trial *trial; /* NULL unless a simulated command is at work */

/* A killed process, and any process once a promise is broken, loses all effect on the world and so comes to its end. */
static inline bool is_gone(void)
{
    return trial->process->killed || trial->broken;
}

/* A login that comes hours into a run, after a lost connection, needs a ticket that is still valid. */
#pragma once

/* Until the process ends, does what `kinit -R` does each time the ticket in that cache is half used up. NULL is the
 * user's own cache. Call it from one thread. */
void keep_ticket_renewed(const char *cache);

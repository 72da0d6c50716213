/* Which config values are secret. No report prints one, and no record under /zkadmin holds one. */
#pragma once
#include "model/run.h"

/* `value`, or "(hidden)" in place of a secret. */
const char *config_shown_value(const char *key, const char *value);
/* Whether `edit`, which is one of the sorted `edits`, changes a secret or a key that works only together with one.
 * No run makes such an edit. */
bool edit_stays_with_secret(const struct config_edits *edits, const struct config_edit *edit);

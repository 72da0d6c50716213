/* `make portable` puts the libraries beside the program. What they load must then come from there too. */
#pragma once
#include "base/arena.h"

extern const char bundled_libraries[]; /* "openssl 3.6.0, krb5 1.21.3"; empty if we use the system's */
/* The place of a folder of plug-ins, or NULL if we use the system's libraries. */
const char *bundle_folder(struct arena *arena, const char *name);

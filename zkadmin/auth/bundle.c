#include "auth/bundle.h"

#include <dlfcn.h>
#include <openssl/crypto.h>
#include <stdlib.h>
#include <string.h>

#ifndef BUNDLED_LIBRARIES
#define BUNDLED_LIBRARIES ""
#endif

const char bundled_libraries[] = BUNDLED_LIBRARIES;

const char *bundle_folder(struct arena *arena, const char *name)
{
    if (!*bundled_libraries)
        return NULL;
    Dl_info library; /* the one that holds this text */
    if (!dladdr(OpenSSL_version(OPENSSL_VERSION), &library))
        abort();
    return arena_printf(arena, "%.*s%s", (int)(basename(library.dli_fname) - library.dli_fname), library.dli_fname,
                        name);
}

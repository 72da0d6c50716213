"""Names under .test for the program under test. They lead to loopback, and no DNS server is asked."""

import os
import subprocess

from rig import LOOPBACK

RESOLVER = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <string.h>

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found)
{
    __typeof__(getaddrinfo) *usual = dlsym(RTLD_NEXT, "getaddrinfo");
    return usual(name && strstr(name, ".test") ? "%s" : name, service, hints, found);
}
"""


def resolving_test_names(directory):
    """Gives the environment for it. Each such name is an alias of localhost."""
    library = directory / "test-names.so"
    build = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library, "-ldl"]
    subprocess.run(build, input=RESOLVER % LOOPBACK, text=True, check=True)
    return {"LD_PRELOAD": library, "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}

#pragma once
#include <stdbool.h>

/* What the client library that we were built with can do. */
extern const bool zk_has_sasl, zk_has_tls;

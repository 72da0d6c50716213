/* JSON in test cases, with ' for ". */
#pragma once
#include "base/text.h"

#include <string.h>

static inline struct text quoted(struct arena *arena, const char *json)
{
    struct text text = {0};
    text_append(arena, &text, json, strlen(json));
    for (char *c = text.items; (c = strchr(c, '\''));)
        *c = '"';
    return text;
}

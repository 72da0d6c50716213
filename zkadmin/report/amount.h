/* Showing a sum of which a part is not known. */
#pragma once
#include "format/json/write.h"
#include "overview/amount.h"

#define AMOUNT_LEGEND "? is not known, and > is the part that is"

/* "5 GB", ">5 GB" or "?" */
const char *amount_text(struct arena *arena, struct amount amount, const char *(*text)(struct arena *, int64_t));
void json_put_amount(struct json_writer *out, const char *key, struct amount amount); /* null unless all is known */

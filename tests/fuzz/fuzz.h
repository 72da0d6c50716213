/* What the libFuzzer targets share. Beside the sanitizers' findings, each stops on a promise that its parser broke. */
#pragma once
#include "base/error.h"
#include "model/plan.h"
#include "model/znode.h"

#include <stdio.h>

#define FUZZ_FILE "input"
#define PROMISE(holds) ((holds) ? (void)0 : fuzz_stop(#holds, __FILE__, __LINE__))

/* Each target defines this. It says whether a parser took the input. */
bool fuzz_one(struct arena *arena, const struct text *input);

_Noreturn void fuzz_stop(const char *promise, const char *file, int line);
struct znode fuzz_znode(const char *data, size_t length);
/* Passes `ok` on. A refusal must name the file, be the user's fault and offer a way out. */
bool fuzz_file_taken(bool ok, const struct error *err);

/* What is written to the stream becomes a text. */
struct capture {
    FILE *stream;
    char *bytes;
    size_t length;
};

FILE *capture_start(struct capture *capture);
struct text capture_end(struct arena *arena, struct capture *capture);

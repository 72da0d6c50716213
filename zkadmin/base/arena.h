/* Memory that is freed all at once. Whoever passes an arena owns what comes back in it. Not thread-safe.
 * Running out of memory ends the process (out_of_memory). */
#pragma once
#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc((arena), (count), sizeof(type)))
#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))

struct arena;

struct arena *arena_new(void);
/* Freed with its parent and never by itself: for a loop that resets it on each turn, and may leave at any point. */
struct arena *arena_child(struct arena *parent);
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

/* Zeroed, and never NULL. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t count, size_t size);
/* Moves `old`, which came from this arena or is NULL, to a larger place. The added part is not zeroed. */
__attribute__((returns_nonnull)) void *arena_grow(struct arena *arena, void *old, size_t old_size, size_t new_size);
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);

char *arena_strdup(struct arena *arena, const char *text);                  /* NULL stays NULL */
char *arena_strndup(struct arena *arena, const char *bytes, size_t length); /* copies NULs too, and adds one */
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Ends the process: every write to ZooKeeper is atomic, so that is as safe as kill -9. Also for a thread that cannot
 * start. A program sets `out_of_memory_exit`, before its first thread, to say so in its own way; else this aborts. */
_Noreturn void out_of_memory(void);
extern void (*out_of_memory_exit)(void);

#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Anything over LARGE has a block to itself, so that a growing vector can be reallocated and leaves no copies. */
enum { BLOCK_SIZE = 256 * 1024, LARGE = 32 * 1024, ALIGNMENT = 8 };

/* A poisoned gap after each allocation lets AddressSanitizer see overruns inside a block. */
#ifdef ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
enum { GAP = 8 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
enum { GAP = 0 };
#endif

struct block {
    struct block *next, **link; /* `link` is the pointer that points here */
    alignas(max_align_t) char bytes[];
};

struct arena {
    struct block *blocks;
    char *spare;
    size_t spare_size;
    struct arena *children, *sibling;
};

void (*out_of_memory_exit)(void);

_Noreturn void out_of_memory(void)
{
    if (out_of_memory_exit)
        out_of_memory_exit();
    fputs("out of memory\n", stderr);
    abort();
}

static void *must_have(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

static char *add_block(struct arena *arena, size_t size)
{
    struct block *block = must_have(size > SIZE_MAX / 2 ? NULL : calloc(1, sizeof *block + size));
    block->next = arena->blocks;
    block->link = &arena->blocks;
    if (block->next)
        block->next->link = &block->next;
    arena->blocks = block;
    return block->bytes;
}

struct arena *arena_new(void)
{
    return must_have(calloc(1, sizeof(struct arena)));
}

struct arena *arena_child(struct arena *parent)
{
    struct arena *child = ARENA_NEW(parent, struct arena, 1);
    child->sibling = parent->children;
    parent->children = child;
    return child;
}

void arena_reset(struct arena *arena)
{
    for (struct arena *child = arena->children; child; child = child->sibling)
        arena_reset(child);
    for (struct block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (struct arena){.sibling = arena->sibling};
}

void arena_free(struct arena *arena)
{
    if (arena)
        arena_reset(arena);
    free(arena);
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX;
    if (bytes > LARGE)
        return add_block(arena, bytes);
    size_t taken = (bytes + GAP + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->spare || taken > arena->spare_size) {
        arena->spare_size = arena->spare ? BLOCK_SIZE : LARGE + GAP; /* most arenas stay small */
        arena->spare = add_block(arena, arena->spare_size);
        ASAN_POISON_MEMORY_REGION(arena->spare, arena->spare_size);
    }
    char *memory = arena->spare;
    arena->spare += taken;
    arena->spare_size -= taken;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void *arena_grow(struct arena *arena, void *old, size_t old_size, size_t new_size)
{
    if (old_size <= LARGE) {
        void *memory = arena_alloc(arena, 1, new_size);
        return old_size ? memcpy(memory, old, old_size) : memory;
    }
    struct block *block = (struct block *)((char *)old - offsetof(struct block, bytes));
    block = must_have(realloc(block, sizeof *block + new_size));
    *block->link = block;
    if (block->next)
        block->next->link = &block->next;
    return block->bytes;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *memory = arena_alloc(arena, count, size);
    return count ? memcpy(memory, items, count * size) : memory;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_strndup(struct arena *arena, const char *bytes, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);
    return length ? memcpy(copy, bytes, length) : copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    char usual[256];
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(usual, sizeof usual, format, arguments);
    char *text = arena_alloc(arena, length + 1, 1);
    if (length < sizeof usual)
        memcpy(text, usual, length);
    else
        vsnprintf(text, length + 1, format, again);
    va_end(again);
    return text;
}

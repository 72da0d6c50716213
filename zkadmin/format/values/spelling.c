#include "format/values/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST = 64 };

/* Insertions, deletions, changes and swaps of neighbours, whatever the case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t edits[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            edits[i][j] = MIN(edits[i - 1][j - 1] + differ, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits[i][j] = MIN(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return edits[a_length][b_length];
}

const char *nearest_word(const char *word, const char *const *known, size_t count)
{
    size_t length = strlen(word);
    const char *nearest = NULL;
    size_t fewest = length < 5 ? 2 : 3;
    for (size_t i = 0; i < count && length <= LONGEST; i++) {
        size_t edits = edit_distance(word, length, known[i], strnlen(known[i], LONGEST));
        if (edits < fewest) {
            fewest = edits;
            nearest = known[i];
        }
    }
    return nearest;
}

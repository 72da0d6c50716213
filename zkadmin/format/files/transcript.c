#include "format/files/transcript.h"

#include "format/json/scan.h"

#include <string.h>

/* `echo $output` joins the lines, so prose also ends where one of Kafka's objects begins. */
static const char *prose_end(const char *at)
{
    while (*at && *at != '\n' && *at != '\r' && !(*at == '{' && text_starts_with(at, "{\"version\"")))
        at++;
    return at;
}

bool transcript_next(struct transcript *transcript)
{
    if (transcript->document->failed)
        return false;
    const char *at = json_skip_space(transcript->cursor);
    if (!*at)
        return false;
    transcript->is_prose = *at != '{';
    transcript->passage = (struct json){transcript->document, at, NULL};
    if (strchr(",]}", *at))
        return json_fail(transcript->passage, "not valid JSON: this '%c' stands outside all brackets", *at);
    if (transcript->is_prose)
        transcript->cursor = prose_end(at);
    else
        transcript->passage = json_parse_at(transcript->document, &transcript->cursor);
    return json_ok(transcript->passage);
}

bool transcript_says(const struct transcript *transcript, const char *words)
{
    const char *at = transcript->passage.at;
    return transcript->is_prose && memmem(at, (size_t)(transcript->cursor - at), words, strlen(words));
}

void expect_version_one(struct json root)
{
    struct json version = json_find(root, "version");
    int32_t number = json_as_int32(version, INT32_MIN);
    if (version.at && number != 1)
        json_hint_fail(version, "Kafka has only version 1 of this file", "version %d is not supported", number);
}

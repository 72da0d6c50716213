#include "report/restarts/roll.h"

#include "report/fields.h"

void report_roll_json(FILE *stream, struct arena *arena, const struct stop_report *preview,
                      const struct roll_result *result, bool dry_run, const char *note)
{
    struct json_writer out = json_document(stream);
    json_put_bool(&out, "dry_run", dry_run);
    json_put_string(&out, "note", note);
    json_put_brokers(&out, "restarted", result->restarted);
    json_put_brokers(&out, "restarted_earlier", result->earlier);
    json_put_brokers(&out, "left", result->left);
    json_put_brokers(&out, "left_as_unsafe", result->unsafe);
    json_put_names(&out, "leaders_not_returned", &result->not_led);
    put_stop_report(&out, arena, preview);
    json_end_object(&out);
}

#include "report/cluster/controller.h"

#include "report/fields.h"
#include "report/runs/runs.h"

void report_controller(FILE *stream, const struct controller_outcome *outcome)
{
    fprintf(stream, "broker %d %s the controller, in epoch %d, and takes requests\n", outcome->after,
            outcome->after == outcome->before ? "is again" : "is now", outcome->epoch);
    if (outcome->brokers_compared == 0)
        fputs("no broker told its metadata, so that is not compared with ZooKeeper\n", stream);
    else if (outcome->stale.count == 0)
        fprintf(stream, "the metadata of %zu broker%s agrees with ZooKeeper\n", outcome->brokers_compared,
                text_plural(outcome->brokers_compared));
}

void report_controller_json(FILE *stream, const struct controller_outcome *outcome)
{
    struct json_writer out = json_document(stream);
    json_put_broker(&out, "old_controller", outcome->before);
    json_put_broker(&out, "controller", outcome->after);
    json_put_known(&out, "controller_epoch", outcome->after != NO_BROKER, outcome->epoch);
    json_put_bool(&out, "acts", outcome->acts);
    json_put_int(&out, "brokers_compared", (int64_t)outcome->brokers_compared);
    json_put_brokers(&out, "stale_brokers", outcome->stale);
    if (outcome->dry_run.count > 0)
        put_dry_run(&out, &outcome->dry_run);
    json_end_object(&out);
}

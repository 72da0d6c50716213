#include "report/cluster/sizes.h"

#include "report/fields.h"

void report_saved_sizes_json(FILE *stream, const struct saved_sizes *saved)
{
    struct json_writer out = json_document(stream);
    json_put_string(&out, "file", saved->path);
    json_put_int(&out, "brokers", (int64_t)saved->brokers);
    json_put_int(&out, "partitions", (int64_t)saved->partitions);
    json_put_int(&out, "bytes", saved->bytes);
    json_put_partitions(&out, "unsized", &saved->unsized);
    json_end_object(&out);
}

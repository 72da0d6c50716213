#include "ops/task/sizes.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "format/files/sizes_file.h"
#include "format/files/traffic_file.h"
#include "logs/produce_rates.h"
#include "ops/task/brokers.h"
#include "watcher/sampler.h"

enum { MOST_NAMED = 5 };

static bool read_traffic(struct task *task)
{
    const char *path = task->order.traffic_file;
    if (!path || task->traffic)
        return true;
    struct traffic *traffic = ARENA_NEW(task->arena, struct traffic, 1);
    struct text content;
    if (!file_read(task->arena, path, JSON_FILE_LIMIT, &content, task->err) ||
        !traffic_parse(task->arena, file_display_name(path), &content, traffic, task->err))
        return false;
    if (traffic->counter)
        task_warn(task, "%s: %s looks like a running total, but it is taken as bytes per second; put it in rate()",
                  file_display_name(path), traffic->counter);
    task->traffic = traffic;
    return true;
}

static bool add_traffic(struct task *task, struct sizes *sizes)
{
    if (!task->traffic)
        return true;
    const char *file = file_display_name(task->order.traffic_file);
    struct names unknown = traffic_apply(task->arena, task->traffic, sizes);
    bool fits = false;
    VEC_EACH (rate, task->traffic)
        fits |= !names_contain(&unknown, rate->topic);
    if (!fits) {
        error_set(task->err, ERR_INPUT, "%s: none of its topics is among those whose sizes are known: %s", file,
                  names_text(task->arena, &unknown, MOST_NAMED));
        return error_hint(task->err, "check that the query is for this cluster");
    }
    if (unknown.count > 0)
        task_warn(task, "%s: these topics have no known size, so their traffic is left out: %s", file,
                  names_text(task->arena, &unknown, MOST_NAMED));
    return true;
}

bool task_read_sizes(struct task *task, const struct sizes **sizes)
{
    const char *path = task->order.sizes_file;
    *sizes = task->file_sizes;
    if (!read_traffic(task))
        return false;
    if (!path || *sizes)
        return true;
    struct sizes *read = ARENA_NEW(task->arena, struct sizes, 1);
    struct text content;
    *sizes = task->file_sizes = read;
    struct arena *scratch = arena_new(); /* the text is larger than all that is kept of it */
    bool ok = file_read(scratch, path, JSON_FILE_LIMIT, &content, task->err) &&
              sizes_parse(task->arena, file_display_name(path), &content, read, task->err);
    arena_free(scratch);
    return ok && add_traffic(task, read);
}

/* Unless the operator asked for the brokers, a measurement takes no longer than a silent broker may. */
static int64_t measuring_time_ms(const struct task *task)
{
    bool chosen = task->order.over_is_set || task->asker->required;
    return chosen ? task->order.over_ms : AUTO_TIMEOUT_MS;
}

static bool measure_rates(struct task *task, const struct cluster *cluster, const struct cluster_view **view,
                          struct produce_rates *rates)
{
    int64_t over_ms = measuring_time_ms(task);
    if (over_ms > AUTO_TIMEOUT_MS && (*view)->partitions.count > 0)
        task_tell(task, TONE_ASIDE, "measuring produce rates for %s", duration_text(task->arena, over_ms));
    struct sample sample =
        measure_produce_rates(task->arena, task->asker, cluster, NULL, *view, over_ms, COMPACTION_ASKED);
    *view = sample.view;
    *rates = sample.rates;
    return task_accept_missing_answers(task, *view);
}

static void add_rates(struct sizes *sizes, const struct produce_rates *rates)
{
    sizes->has_bytes_in = rates->count > 0;
    VEC_EACH (size, sizes) {
        const struct produce_rate *rate = produce_rate_of(rates, size->topic, size->partition);
        size->bytes_in = rate ? rate->bytes_per_second : 0;
        size->trend = rate ? rate->trend : LOG_TRIMMED;
        size->lacks_bytes_in = sizes->has_bytes_in && !rate;
    }
}

/* Brokers that hold nothing tell enough only if they are all that there is. */
static bool tells_sizes(struct arena *arena, const struct cluster_view *view)
{
    if (!view || view->brokers.count == 0)
        return false;
    VEC_EACH (partition, &view->partitions)
        if (partition->bytes != SIZE_UNKNOWN)
            return true;
    return view_is_complete(arena, view, VIEW_LOG_DIRS, &(struct error){0});
}

static bool refuse_lone_traffic(struct task *task)
{
    error_set(task->err, task->asker ? ERR_UNREACHABLE : ERR_INPUT,
              "--traffic needs the sizes of the partitions, and %s",
              task->asker ? "the brokers did not tell them" : "the brokers are not asked");
    return error_hint(task->err, "give --sizes FILE%s", task->source->snapshot ? "" : ", or --ask-brokers yes");
}

static bool can_do_without_sizes(struct task *task)
{
    if (!task->order.typed.capacity || !capacities_name_a_size(&task->order.guards.capacities))
        return true;
    error_set(task->err, task->asker ? ERR_UNREACHABLE : ERR_INPUT,
              "--capacity needs --sizes: the brokers did not tell how large partitions are");
    return error_hint(task->err, "give --sizes FILE, or --ask-brokers yes to see why they did not");
}

static bool take_sizes(struct task *task, const struct cluster_view *view, const struct produce_rates *rates,
                       const struct sizes **sizes)
{
    struct sizes *told = ARENA_NEW(task->arena, struct sizes, 1);
    *told = view_sizes(task->arena, view);
    told->view = view;
    told->from_brokers = true;
    add_rates(told, rates);
    *sizes = told;
    return add_traffic(task, told);
}

bool task_sizes(struct task *task, const struct cluster *cluster, enum sizes_wanted wanted, const struct sizes **sizes,
                const struct cluster_view **view)
{
    if (!task_read_sizes(task, sizes))
        return false;
    if (*sizes)
        return true;
    bool measures = wanted == SIZES_AND_RATES && task->order.over_ms > 0;
    struct question question = {.parts = measures ? VIEW_OFFSETS : VIEW_LOG_DIRS};
    struct produce_rates rates = {0};
    if (!task_ask(task, cluster, question, NONE_NEEDED, view) ||
        (measures && *view && !measure_rates(task, cluster, view, &rates)))
        return false;
    if (!tells_sizes(task->arena, *view))
        return (!task->traffic || refuse_lone_traffic(task)) && can_do_without_sizes(task);
    return take_sizes(task, *view, &rates, sizes);
}

bool task_complete_sizes(struct task *task, const struct sizes **sizes)
{
    const struct cluster_view *view;
    return *sizes || !task->brokers || task_sizes(task, task->brokers, SIZES_ONLY, sizes, &view);
}

bool task_sizes_of_view(struct task *task, const struct cluster_view *view, const struct sizes **sizes)
{
    if (!tells_sizes(task->arena, view))
        return true;
    struct produce_rates rates = {0};
    for (size_t i = 0; *sizes && (*sizes)->has_bytes_in && i < (*sizes)->count; i++) {
        const struct partition_size *size = &(*sizes)->items[i];
        if (!size->lacks_bytes_in)
            VEC_PUSH(task->arena, &rates,
                     (struct produce_rate){size->topic, size->partition, .bytes_per_second = size->bytes_in});
    }
    return take_sizes(task, view, &rates, sizes);
}

#include "ops/task/sizes.h"

#include "base/file.h"
#include "format/files/sizes_file.h"
#include "format/files/traffic_file.h"
#include "logs/group_traffic.h"
#include "ops/task/brokers.h"
#include "ops/task/groups.h"
#include "ops/task/rates.h"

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

static void add_rates(struct sizes *sizes, const struct produce_rates *rates)
{
    VEC_EACH (size, sizes) {
        const struct produce_rate *rate = produce_rate_of(rates, size->topic, size->partition);
        size->bytes_in = rate ? rate->bytes_per_second : 0;
        size->trend = rate ? rate->trend : LOG_TRIMMED;
        size->lacks_bytes_in = !rate;
        sizes->has_bytes_in |= rate != NULL;
    }
    VEC_EACH (size, sizes)
        size->lacks_bytes_in &= sizes->has_bytes_in;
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

static struct sizes *sizes_of_view(struct arena *arena, const struct cluster_view *view)
{
    struct sizes *sizes = ARENA_NEW(arena, struct sizes, 1);
    *sizes = view_sizes(arena, view);
    sizes->view = view;
    sizes->from_brokers = true;
    return sizes;
}

static bool any_bytes_come_in(const struct sizes *sizes)
{
    VEC_EACH (size, sizes)
        if (size->bytes_in > 0)
            return true;
    return false;
}

static bool add_groups(struct task *task, const struct cluster *cluster, struct sizes *sizes)
{
    struct consumer_groups groups;
    if (!task_groups(task, cluster, &groups))
        return false;
    group_traffic_apply(&groups, sizes);
    /* A broker that tells nothing at all has been named. */
    if (groups.gap && !task->told_of_brokers)
        task_tell(task, task->asker->required ? TONE_NOTE : TONE_ASIDE, "some consumer groups are not counted: %s",
                  groups.gap);
    return true;
}

bool task_sizes(struct task *task, const struct cluster *cluster, enum sizes_wanted wanted, const struct sizes **sizes,
                const struct cluster_view **view)
{
    if (!task_read_sizes(task, sizes))
        return false;
    if (*sizes)
        return true;
    bool measures = wanted == SIZES_AND_RATES && (task->order.history_ms > 0 || task->order.over_ms > 0);
    struct question question = {.parts = measures ? VIEW_OFFSETS : VIEW_LOG_DIRS};
    struct told_rates rates = {0};
    if (!task_ask(task, cluster, question, NONE_NEEDED, view) ||
        (measures && tells_sizes(task->arena, *view) && !task_produce_rates(task, cluster, view, &rates)))
        return false;
    if (!tells_sizes(task->arena, *view))
        return (!task->traffic || refuse_lone_traffic(task)) && can_do_without_sizes(task);
    struct sizes *told = sizes_of_view(task->arena, *view);
    add_rates(told, &rates.rates);
    told->origin = told->has_bytes_in ? rates.origin : told->origin;
    *sizes = told;
    return task->traffic ? add_traffic(task, told) : !any_bytes_come_in(told) || add_groups(task, cluster, told);
}

bool task_complete_sizes(struct task *task, const struct sizes **sizes)
{
    const struct cluster_view *view;
    return *sizes || !task->brokers || task_sizes(task, task->brokers, SIZES_ONLY, sizes, &view);
}

static void take_rates(struct sizes *sizes, const struct sizes *earlier)
{
    sizes->has_bytes_in = earlier->has_bytes_in;
    sizes->has_bytes_out = earlier->has_bytes_out;
    sizes->origin = earlier->origin;
    VEC_EACH (size, sizes) {
        const struct partition_size *known = sizes_entry(earlier, size->topic, size->partition);
        size->lacks_bytes_in = sizes->has_bytes_in && !size_knows_bytes_in(earlier, known);
        size->lacks_bytes_out = sizes->has_bytes_out && !size_knows_bytes_out(earlier, known);
        if (known) {
            size->bytes_in = known->bytes_in;
            size->bytes_out = known->bytes_out;
            size->trend = known->trend;
        }
    }
}

bool task_sizes_of_view(struct task *task, const struct cluster_view *view, const struct sizes **sizes)
{
    if (!tells_sizes(task->arena, view))
        return true;
    const struct sizes *earlier = *sizes;
    struct sizes *told = sizes_of_view(task->arena, view);
    *sizes = told;
    if (earlier)
        take_rates(told, earlier);
    return add_traffic(task, told);
}

/* The findings about disk space. safety/disk_forecast.h judges; this puts it in words. */
#include "check/preflight/disk_space_rules.h"

#include "base/units.h"
#include "check/advice.h"

static struct forecast_input input_of(const struct preflight *preflight)
{
    bool is_one_request = preflight->scope & IN_ONE_REQUEST;
    bool runs_without_brokers = !preflight->cluster->view && !(preflight->scope & IN_CAPACITY);
    return (struct forecast_input){.cost = {.cluster = preflight->cluster,
                                            .plan = preflight->plan,
                                            .run = preflight->run,
                                            .sizes = preflight->sizes,
                                            .rates = preflight->rates,
                                            .throttle = preflight->throttle,
                                            .capacities = &preflight->guards.capacities},
                                   .view = preflight->cluster->view,
                                   .choice = is_one_request || runs_without_brokers ? DIR_AS_PLANNED : DIR_CHOSEN_BY_US,
                                   .all_at_once = is_one_request,
                                   .keeps_leaders = preflight->guards.phases == PHASE_DATA};
}

struct disk_forecast preflight_disk_forecast(struct arena *arena, const struct preflight *preflight)
{
    struct forecast_input input = input_of(preflight);
    return disk_forecast_of(arena, &input);
}

static bool has_several_known_disks(const struct broker_view *broker)
{
    struct disk_space space = disk_space_of(broker);
    return space.total > space.largest;
}

struct broker_list brokers_needing_dir_choice(struct arena *arena, const struct preflight *preflight)
{
    struct forecast_input input = input_of(preflight);
    bool can_matter = false;
    for (size_t i = 0; input.view && i < input.view->brokers.count; i++)
        can_matter |= has_several_known_disks(&input.view->brokers.items[i]);
    input.choice = DIR_PICKED_BY_KAFKA;
    struct disk_forecast forecast = can_matter ? disk_forecast_of(arena, &input) : (struct disk_forecast){0};
    if (forecast.copies.count == 0 || preflight_disk_forecast(arena, preflight).copies.count > 0)
        return (struct broker_list){0};
    VEC(broker_id) ids = {0};
    VEC_EACH (target, &forecast.targets)
        if (has_several_known_disks(view_disks(input.view, target->id)))
            VEC_PUSH(arena, &ids, target->id);
    return (struct broker_list){ids.items, ids.count};
}

/* Without a capacity the sizes decide nothing here, and the summary of the plan names what they lack. */
static struct disk_forecast forecast_against_capacities(const struct inspection *in)
{
    bool is_known = capacities_name_a_size(&in->preflight->guards.capacities);
    VEC_EACH (broker, &in->cluster->brokers)
        is_known |= disk_space_of(disks_of(in, broker->id)).total > 0;
    return is_known && in->preflight->sizes ? preflight_disk_forecast(in->arena, in->preflight)
                                            : (struct disk_forecast){0};
}

/* Why a broker lacks room, in the order in which that is asked. */
enum shortage { SHORT_AT_THE_END, SHORT_BY_GROWTH, SHORT_AT_THE_PEAK, SHORT_ON_ONE_DISK };

static enum shortage shortage_of(const struct target_forecast *target)
{
    int64_t limit = fill_limit(target->capacity);
    if (target->after > limit)
        return target->after - target->growth > limit ? SHORT_AT_THE_END : SHORT_BY_GROWTH;
    return target->peak > limit ? SHORT_AT_THE_PEAK : SHORT_ON_ONE_DISK;
}

static void add_brokers(struct inspection *in, const struct disk_forecast *forecast, enum shortage shortage,
                        const char *condition, const char *remedy)
{
    bool refuses = in->rule->refusal != ERR_NONE, alike = true, all_beyond = true;
    VEC(struct target_forecast) targets = {0};
    VEC_EACH (target, &forecast->targets) {
        if (target->capacity == 0 || shortage_of(target) != shortage)
            continue;
        VEC_PUSH(in->arena, &targets, *target);
        alike &= target->capacity == targets.items->capacity;
    }
    struct examples brokers = {0};
    struct broker_list ids = {0};
    VEC_EACH (target, &targets) {
        ids = brokers_union(in->arena, ids, (struct broker_list){&target->id, 1});
        int64_t bytes = shortage == SHORT_AT_THE_PEAK ? target->peak : target->after;
        all_beyond &= bytes > target->capacity;
        ADD_EXAMPLE(in, &brokers, "broker %d (%s%s%s)", target->id, bytes_text(in->arena, bytes), alike ? "" : " of ",
                    alike ? "" : bytes_text(in->arena, target->capacity));
    }
    const char *assumed = shared_file_systems_text(in->arena, in->cluster->view, ids);
    if (targets.count > 0)
        add_examples(in, &brokers, "broker",
                     arena_printf(in->arena, "%s %sthe capacity%s%s %s", refuses ? "past" : "that may pass",
                                  all_beyond ? "" : arena_printf(in->arena, "%d%% of ", MOST_FILL_PERCENT),
                                  alike ? " of " : "", alike ? bytes_text(in->arena, targets.items->capacity) : "",
                                  condition),
                     assumed ? arena_printf(in->arena, "%s. %s", remedy, assumed) : remedy);
}

/* A replica lies in one log directory, however much room the others have. */
static void add_single_disks(struct inspection *in, const struct disk_forecast *forecast)
{
    struct examples oversized = {0}, others = {0};
    bool kafka_picks = false;
    VEC_EACH (misfit, &forecast->copies) {
        const struct target_forecast *target = VEC_FIND_ID(&forecast->targets, misfit->broker);
        const struct arrival *copy = &misfit->arrival;
        if (target && shortage_of(target) != SHORT_ON_ONE_DISK)
            continue;
        const struct broker_view *disks = view_disks(in->cluster->view, misfit->broker);
        if (target && target->largest_disk > 0 && copy->bytes > target->largest_disk) {
            ADD_EXAMPLE(in, &oversized, "%s-%d (%s; broker %d has at most %s)", copy->topic, copy->partition,
                        bytes_text(in->arena, copy->bytes), misfit->broker,
                        bytes_text(in->arena, target->largest_disk));
            continue;
        }
        kafka_picks |= disks && disks->picks_dirs;
        ADD_EXAMPLE(in, &others, "%s-%d (%s), since %s", copy->topic, copy->partition,
                    bytes_text(in->arena, copy->bytes), misfit->why);
    }
    add_examples(in, &oversized, "replica", "larger than each disk of the target",
                 "choose a broker with a larger disk, or shorten the topic's retention first");
    add_examples(in, &others, "replica", "with no room on a disk of the target",
                 kafka_picks ? "give this user that ACL, free space on that disk, or choose another broker"
                             : "free space on that disk, or choose another broker");
}

#define AT_THE_PEAK "while both old and new replicas exist"
#define MOVE_LESS "move less at a time (--max-copies, --topics), or add brokers"
#define CHOOSE_LESS "free space on these disks, add brokers, or choose fewer topics with --topics"

void find_overfilled_brokers(struct inspection *in)
{
    struct disk_forecast forecast = forecast_against_capacities(in);
    if (forecast.copies.count == 0)
        return;
    bool is_forced = in->preflight->is_by_load;
    add_brokers(in, &forecast, SHORT_AT_THE_END, "when the plan is done",
                is_forced ? "no other broker that may take these copies has room: " CHOOSE_LESS
                          : "plan with --balance load, free space on these disks, or add brokers");
    add_brokers(in, &forecast, SHORT_BY_GROWTH,
                arena_printf(in->arena, "with what producers add in the %s that copying may take",
                             duration_text(in->arena, forecast.cost.growth_ms)),
                is_forced ? "give a higher --throttle, " CHOOSE_LESS
                          : "give a higher --throttle, free space on these disks, or " MOVE_LESS);
    add_brokers(in, &forecast, SHORT_AT_THE_PEAK, AT_THE_PEAK,
                in->preflight->guards.phases == PHASE_DATA
                    ? "leave out --phase data, so that old leaders can make room; or " MOVE_LESS
                : is_forced ? CHOOSE_LESS
                            : MOVE_LESS);
    add_single_disks(in, &forecast);
}

void find_high_peaks(struct inspection *in)
{
    struct disk_forecast forecast = forecast_against_capacities(in);
    if (forecast.copies.count == 0)
        add_brokers(in, &forecast, SHORT_AT_THE_PEAK, AT_THE_PEAK,
                    "the run holds some copies until old replicas have made room; to avoid that, " MOVE_LESS);
}

void find_overfilled_log_dirs(struct inspection *in)
{
    if (!in->cluster->view || !plan_requires_dirs(in->preflight->plan) || in->preflight->guards.phases == PHASE_LEADERS)
        return;
    struct misfits misfits = forecast_against_capacities(in).disk_moves;
    if (misfits.count == 0)
        return;
    const struct misfit *first = misfits.items;
    const struct arrival *move = &first->arrival;
    const char *why =
        first->left > move->bytes
            ? first->why
            : arena_printf(in->arena, "%s of broker %d would get %s more, and has room for %s", move->path,
                           first->broker, bytes_text(in->arena, move->bytes), bytes_text(in->arena, first->left));
    add_finding(in, misfits.count, "name other directories in log_dirs, or let `zkadmin rebalance --disks` choose them",
                "%s-%d: %s%s", move->topic, move->partition, why,
                misfits.count > 1 ? arena_printf(in->arena, " (and %zu more like it)", misfits.count - 1) : "");
}

void find_unsized_partitions(struct inspection *in)
{
    if (!capacities_name_a_size(&in->preflight->guards.capacities))
        return;
    struct plan unsized = forecast_against_capacities(in).cost.unsized;
    struct examples partitions = {0};
    VEC_EACH (move, &unsized)
        ADD_EXAMPLE(in, &partitions, "%s-%d", move->topic, move->partition);
    add_examples(
        in, &partitions, "partition", "of unknown size, not counted against --capacity",
        in->preflight->sizes && !in->preflight->sizes->from_brokers
            ? "make the sizes file again with `zkadmin sizes`, or with kafka-log-dirs.sh --describe for all topics"
            : "no broker told of them; --ask-brokers yes says why");
}

#define DO_NOT_CARE "--capacity unlimited says that you do not care"

static void add_outgrowing(struct inspection *in, const struct disk_forecast *forecast)
{
    const struct plan_cost *cost = &forecast->cost;
    struct examples brokers = {0};
    VEC_EACH (target, &forecast->targets)
        if (target->is_unchecked && target_outgrows_others(forecast, target))
            ADD_EXAMPLE(in, &brokers, "broker %d (%s)", target->id,
                        cost->has_sizes ? bytes_text(in->arena, target->peak - target->growth)
                                        : arena_printf(in->arena, "%zu replicas",
                                                       (size_t)plan_cost_broker(cost, target->id)->after.replicas));
    const char *fullest = cost->has_sizes ? bytes_text(in->arena, forecast->fullest)
                                          : arena_printf(in->arena, "%zu", (size_t)cost->before.most.replicas);
    const char *source = cost->has_sizes ? fact_source_text(in->arena, in->cluster, FACT_CAPACITY)
                                         : "give --command-config with a login, so that the brokers tell it";
    add_examples(in, &brokers, "broker",
                 arena_printf(in->arena,
                              "with disks of unknown size, that would hold well over the %s of today's fullest",
                              fullest),
                 arena_printf(in->arena, "the size of the disks is needed: %s. " DO_NOT_CARE, source));
}

/* A run waits for a broker that is silent, and judges its disks when it answers. */
void find_unchecked_space(struct inspection *in)
{
    const struct cluster *cluster = in->cluster;
    if (!in->preflight->sizes && !facts_want_login(cluster->facts))
        return;
    struct disk_forecast forecast = preflight_disk_forecast(in->arena, in->preflight);
    struct examples untold = {0};
    VEC_EACH (target, &forecast.targets) {
        if (!target->is_unchecked || !disks_are_withheld(cluster->view, target->id) ||
            !broker_is_alive(cluster, target->id))
            continue;
        ADD_EXAMPLE(in, &untold, "%s", untold_dirs_text(in->arena, cluster->view, target->id));
        target->is_unchecked = false;
    }
    add_examples(in, &untold, "target", "whose free space is not known",
                 "try again, with a longer --timeout if it is slow. " DO_NOT_CARE);
    add_outgrowing(in, &forecast);
}

#include "safety/disk_forecast.h"

#include "cost/disk_relief.h"
#include "logs/strays.h"
#include "model/bounds.h"
#include "model/replica_sizes.h"

struct account {
    bool is_open;
    struct room room, at_start;
    bool is_watched; /* a run can ask it for room, and so can wait until old replicas have gone */
    int64_t arriving, leaving, growth;
};

struct booking {
    const struct move *move;
    const struct partition *partition;
    int64_t bytes, growth;
};

struct bookings {
    VEC_FIELDS(struct booking);
};

struct disk_booking {
    struct account *account;
    struct log_dir *from;
    struct arrival arrival;
};

struct ledger {
    struct arena *arena;
    const struct forecast_input *input;
    struct disk_forecast *forecast;
    struct account *accounts; /* in the order of the cost's brokers */
    struct disk_moves relief; /* made before the copies */
    VEC(struct disk_booking) between_disks;
};

static int64_t growth_of(const struct ledger *ledger, const char *topic, int32_t partition)
{
    const struct plan_cost_input *input = &ledger->input->cost;
    return growth_bytes(log_growth_of(input->rates, input->sizes, topic, partition), ledger->forecast->cost.growth_ms);
}

/* A file may be older than the placement, so what the broker holds is added up anew. */
static struct room room_by_file(const struct ledger *ledger, const struct broker_change *change)
{
    const struct plan_cost_input *input = &ledger->input->cost;
    struct room room = room_copy(ledger->arena, room_of(input->sizes->view, input->capacities, change->id));
    room.capacity = capacity_of(input->capacities, NULL, change->id);
    int64_t gained = change->before.bytes - room.held;
    if (!room.disks) {
        room.held = change->before.bytes;
        return room;
    }
    struct broker_view *disks = arena_copy(ledger->arena, room.disks, 1, sizeof *disks);
    disks->replicas.items =
        arena_copy(ledger->arena, disks->replicas.items, disks->replicas.count, sizeof *disks->replicas.items);
    VEC_KEEP_IF(replica, &disks->replicas,
                !cluster_has_loaded(input->cluster, replica->topic) ||
                    !replica_is_stray(input->cluster, change->id, replica->topic, replica->partition));
    room.disks = disks;
    if (!view_failed_dir(disks))
        VEC_EACH (dir, &disks->dirs)
            room_add_bytes(&room, dir, gained / (int64_t)disks->dirs.count);
    return room;
}

static struct account *account_of(struct ledger *ledger, broker_id id)
{
    const struct plan_cost *cost = &ledger->forecast->cost;
    const struct broker_change *change = plan_cost_broker(cost, id);
    struct account *account = &ledger->accounts[change - cost->brokers.items];
    if (account->is_open)
        return account;
    struct room told = room_of(ledger->input->view, ledger->input->cost.capacities, id);
    *account = (struct account){.is_open = true,
                                .room = told.disks ? room_copy(ledger->arena, told) : room_by_file(ledger, change),
                                .is_watched = told.disks != NULL};
    struct room *room = &account->room;
    if (room->choice == DIR_CHOSEN_BY_US)
        room->choice = ledger->input->choice;
    account->at_start = room_copy(ledger->arena, *room);
    for (size_t i = 0; change->copies_in > 0 && room->disks && i < room->disks->replicas.count; i++) {
        const struct replica_view *replica = &room->disks->replicas.items[i];
        int64_t growth = replica->dir < 0 ? 0 : growth_of(ledger, replica->topic, replica->partition);
        if (growth > 0)
            room_add_bytes(room, &room->disks->dirs.items[replica->dir], growth);
        add_bytes(&account->growth, growth);
    }
    return account;
}

static struct arrival arrival_at(const struct booking *booking, broker_id id)
{
    const struct move *move = booking->move;
    return (struct arrival){move->topic, move->partition, bytes_sum(booking->bytes, booking->growth),
                            .path = dirs_path(move->dirs, id)};
}

static const struct replica_view *replica_in(const struct room *room, const struct move *move)
{
    const struct replica_view *replica = view_replica(room->disks, move->topic, move->partition);
    return replica && replica->dir >= 0 ? replica : NULL;
}

static void note_totals(struct ledger *ledger, const struct booking *booking)
{
    const struct move *move = booking->move;
    VEC_EACH (id, &move->target) {
        if (brokers_contain(booking->partition->replicas, *id))
            continue;
        struct account *account = account_of(ledger, *id);
        struct arrival arrival = {move->topic, move->partition, .bytes = booking->bytes};
        add_bytes(&account->arriving, room_needed(&account->room, &arrival));
        add_bytes(&account->growth, booking->growth);
    }
    VEC_EACH (id, &booking->partition->replicas) {
        if (brokers_contain(move->target, *id))
            continue;
        struct account *account = account_of(ledger, *id);
        const struct replica_view *replica = replica_in(&account->room, move);
        int64_t saved = replica_bytes_on(ledger->input->cost.sizes, move->topic, booking->partition, *id);
        add_bytes(&account->leaving, !account->is_watched ? most(saved, 0) : replica ? replica->bytes : 0);
    }
}

static bool fits(struct ledger *ledger, const struct booking *booking)
{
    VEC_EACH (id, &booking->move->target) {
        struct arrival arrival = arrival_at(booking, *id);
        if (!brokers_contain(booking->partition->replicas, *id) &&
            room_lacks_space(&account_of(ledger, *id)->room, &arrival))
            return false;
    }
    return true;
}

/* A replica that is not in the directory which the plan requires is moved there at the end. */
static void book(struct ledger *ledger, const struct booking *booking)
{
    const struct move *move = booking->move;
    VEC_EACH (id, &move->target) {
        struct arrival arrival = arrival_at(booking, *id);
        bool is_new = !brokers_contain(booking->partition->replicas, *id);
        bool is_named = arrival.path && dirs_are_required(move->dirs);
        struct disk_move key = {move->topic, move->partition, .broker = *id};
        if ((!is_new && !is_named) || VEC_SEARCH(&ledger->relief, &key, disk_move_compare))
            continue;
        struct account *account = account_of(ledger, *id);
        struct room *room = &account->room;
        const struct replica_view *replica = is_new ? NULL : replica_in(room, move);
        struct log_dir *dir = is_new    ? room_book(room, &arrival)
                              : replica ? &room->disks->dirs.items[replica->dir]
                                        : NULL;
        key.to = dir ? dir->path : NULL;
        if (is_new && dir)
            VEC_PUSH(ledger->arena, &ledger->forecast->placed, key);
        const struct log_dir *named = is_named && dir ? dir_find(room->disks, arrival.path) : NULL;
        arrival.bytes = replica ? replica->bytes : arrival.bytes;
        arrival.between_disks = true;
        if (named && named != dir && !named->failed)
            VEC_PUSH(ledger->arena, &ledger->between_disks, (struct disk_booking){account, dir, arrival});
    }
}

/* The data phase drops the followers that a copy replaces, and the leader phase the rest. */
static void drop_old_replicas(struct ledger *ledger, const struct booking *booking, enum phases phases)
{
    const struct partition *partition = booking->partition;
    bool copies = !brokers_contain_all(partition->replicas, booking->move->target);
    broker_id leader = partition_known_leader(ledger->input->cost.cluster, partition);
    VEC_EACH (id, &partition->replicas) {
        enum phases its_phase = copies && *id != leader ? PHASE_DATA : PHASE_LEADERS;
        if (brokers_contain(booking->move->target, *id) || (phases != PHASES_BOTH && phases != its_phase))
            continue;
        struct account *account = account_of(ledger, *id);
        if (account->is_watched)
            room_drop(&account->room, booking->move->topic, booking->move->partition);
    }
}

static int compare_largest_first(const void *left, const void *right)
{
    const struct booking *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->move, b->move);
}

static struct bookings list_bookings(struct ledger *ledger)
{
    const struct plan_cost_input *input = &ledger->input->cost;
    struct bookings bookings = {0};
    VEC_EACH (move, input->plan) {
        struct booking booking = {move, cluster_partition(input->cluster, move->topic, move->partition),
                                  .growth = growth_of(ledger, move->topic, move->partition)};
        if (!booking.partition)
            continue;
        booking.bytes = most(0, most(new_replica_bytes(input->sizes, move->topic, booking.partition),
                                     told_copy_bytes(input->cluster, ledger->input->view, move)));
        note_totals(ledger, &booking);
        VEC_PUSH(ledger->arena, &bookings, booking);
    }
    VEC_SORT(&bookings, compare_largest_first);
    return bookings;
}

/* Each round books what fits, and then drops what that replaces. Those that are left in `waiting` never fit. */
static void book_copies(struct ledger *ledger, struct bookings *waiting)
{
    const struct forecast_input *input = ledger->input;
    struct bookings booked = {0};
    size_t first;
    do {
        first = booked.count;
        size_t left = 0;
        VEC_EACH (booking, waiting) {
            if (fits(ledger, booking)) {
                book(ledger, booking);
                VEC_PUSH(ledger->arena, &booked, *booking);
            } else {
                waiting->items[left++] = *booking;
            }
        }
        waiting->count = left;
        if (input->all_at_once && left > 0)
            return;
        for (size_t i = first; i < booked.count; i++)
            drop_old_replicas(ledger, &booked.items[i], input->keeps_leaders ? PHASE_DATA : PHASES_BOTH);
    } while (booked.count > first);
    if (input->keeps_leaders && waiting->count == 0)
        VEC_EACH (booking, &booked)
            drop_old_replicas(ledger, booking, PHASE_LEADERS);
}

static bool book_disk_move(const struct ledger *ledger, struct disk_booking *move)
{
    struct room *room = &move->account->room;
    if (room_lacks_space(room, &move->arrival))
        return false;
    room_book(room, &move->arrival);
    if (!ledger->input->all_at_once)
        room_add_bytes(room, move->from, -move->arrival.bytes);
    return true;
}

static void add_misfit(struct ledger *ledger, struct misfits *misfits, const struct room *room, struct arrival arrival)
{
    if (!room_lacks_space(room, &arrival))
        return;
    const struct log_dir *dir = room_dir_for(room, &arrival);
    VEC_PUSH(ledger->arena, misfits,
             (struct misfit){room->id, arrival, room_judge(ledger->arena, room, &arrival).why,
                             dir ? dir_room(dir) : ROOM_UNKNOWN});
}

static void book_relief(struct ledger *ledger)
{
    const struct plan_cost_input *input = &ledger->input->cost;
    struct disk_moves moves = relieving_moves(
        ledger->arena, input->capacities, ledger->input->view ? ledger->input->view : input->sizes->view, input->plan);
    VEC_EACH (move, &moves) {
        const struct move *planned = plan_find(input->plan, move->topic, move->partition);
        if (!cluster_partition(input->cluster, move->topic, move->partition) ||
            !brokers_contain(planned->target, move->broker))
            continue;
        struct account *account = account_of(ledger, move->broker);
        struct disk_booking booking = {account,
                                       (struct log_dir *)dir_find(account->room.disks, move->from),
                                       {move->topic, move->partition, move->bytes, move->to, true}};
        if (book_disk_move(ledger, &booking))
            VEC_PUSH(ledger->arena, &ledger->relief, *move);
    }
}

static void book_plan(struct ledger *ledger)
{
    struct disk_forecast *forecast = ledger->forecast;
    struct bookings waiting = list_bookings(ledger);
    if (!ledger->input->all_at_once)
        book_relief(ledger);
    book_copies(ledger, &waiting);
    VEC_SORT(&forecast->placed, disk_move_compare);
    VEC_EACH (booking, &waiting)
        VEC_EACH (id, &booking->move->target)
            if (!brokers_contain(booking->partition->replicas, *id))
                add_misfit(ledger, &forecast->copies, &account_of(ledger, *id)->room, arrival_at(booking, *id));
    if (waiting.count > 0)
        return;
    for (size_t before = SIZE_MAX; ledger->between_disks.count < before;) {
        before = ledger->between_disks.count;
        VEC_KEEP_IF(move, &ledger->between_disks, !book_disk_move(ledger, move));
    }
    VEC_EACH (move, &ledger->between_disks)
        add_misfit(ledger, &forecast->disk_moves, &move->account->room, move->arrival);
}

static struct target_forecast forecast_for(struct ledger *ledger, broker_id id)
{
    const struct account *account = account_of(ledger, id);
    const struct room *room = &account->at_start;
    struct disk_space space = disk_space_of(room->disks);
    bool by_disks = space.total > 0 && (room->capacity == 0 || space.usable < room->capacity - room->held);
    int64_t peak =
        bytes_sum(bytes_sum(by_disks ? space.total - space.usable : room->held, account->arriving), account->growth);
    return (struct target_forecast){.id = id,
                                    .capacity = by_disks ? space.total : room->capacity,
                                    .peak = peak,
                                    .after = peak > account->leaving ? peak - account->leaving : 0,
                                    .growth = account->growth,
                                    .largest_disk = space.largest,
                                    .is_unchecked = !room_is_known(room) && !room->waived};
}

struct disk_forecast disk_forecast_of(struct arena *arena, const struct forecast_input *input)
{
    struct disk_forecast forecast = {.cost = plan_cost_of(arena, &input->cost)};
    struct ledger ledger = {arena, input, &forecast,
                            .accounts = ARENA_NEW(arena, struct account, forecast.cost.brokers.count)};
    if (input->cost.sizes)
        book_plan(&ledger);
    VEC_EACH (change, &forecast.cost.brokers) {
        int64_t told = disk_space_of(view_disks(input->view, change->id)).replica_bytes;
        int64_t held = told > change->before.bytes ? told : change->before.bytes;
        forecast.fullest = held > forecast.fullest ? held : forecast.fullest;
        struct target_forecast unsized = {.id = change->id,
                                          .is_unchecked = !capacity_is_waived(input->cost.capacities, change->id)};
        if (change->copies_in > 0)
            VEC_PUSH(arena, &forecast.targets, input->cost.sizes ? forecast_for(&ledger, change->id) : unsized);
    }
    return forecast;
}

bool target_outgrows_others(const struct disk_forecast *forecast, const struct target_forecast *target)
{
    if (!forecast->cost.has_sizes)
        return is_well_beyond(plan_cost_broker(&forecast->cost, target->id)->after.replicas,
                              forecast->cost.before.most.replicas);
    return bytes_outgrow(target->peak - target->growth, forecast->fullest);
}

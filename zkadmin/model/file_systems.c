#include "model/file_systems.h"

#include <math.h>

enum {
    WRITTEN_MEANWHILE = 16 * 1000 * 1000, /* between the broker's looks at two of its directories */
    FRESH_PART = 16,                      /* an empty file system shows less than this part as used */
    GROWN_PERCENT = 1,                    /* of the replicas, between the look at the free space and at their sizes */
};

/* The figures of one file system differ a little on a busy broker, and they are also equal on new disks of one model.
 */
static bool look_alike(const struct log_dir *a, const struct log_dir *b)
{
    if (a->total_bytes <= 0 || a->total_bytes != b->total_bytes)
        return false;
    if (a->usable_bytes < 0 || b->usable_bytes < 0)
        return a->usable_bytes == b->usable_bytes;
    int64_t more_free = a->usable_bytes - b->usable_bytes, less_held = b->replica_bytes - a->replica_bytes;
    if (less_held != 0 && (more_free == 0 || more_free == less_held))
        return more_free == 0;
    return llabs(more_free) <= WRITTEN_MEANWHILE && a->total_bytes - a->usable_bytes > a->total_bytes / FRESH_PART;
}

/* One file system has the replicas of all its directories in its used space. One that compresses may show less than
 * even a single directory holds, and then that proves nothing. */
static size_t judge_by_figures(const struct broker_view *broker, const struct log_dir *dir)
{
    size_t first = 0, count = 0;
    double held = 0, most_held = 0;
    VEC_EACH (other, &broker->dirs) {
        if (other != dir && !look_alike(dir, other))
            continue;
        first = count++ ? first : (size_t)(other - broker->dirs.items) + 1;
        held += (double)other->replica_bytes;
        most_held = fmax(most_held, (double)other->replica_bytes);
    }
    double used = ((double)dir->total_bytes - (double)dir->usable_bytes) * (100 + GROWN_PERCENT) / 100;
    return count > 1 && (dir->usable_bytes < 0 || used >= held || used < most_held) ? first : 0;
}

static const struct log_dir *same_dir_on(const struct broker_view *broker, const struct log_dir *dir)
{
    const struct log_dir *same = VEC_SEARCH(&broker->dirs, dir, compare_by_name);
    return same && same->total_bytes == dir->total_bytes ? same : NULL;
}

/* Brokers with the same paths and sizes are built alike. If on most of them the free space of these two differs, it is
 * equal here by chance. */
static bool most_brokers_show_two_disks(const struct cluster_view *view, const struct log_dir *a,
                                        const struct log_dir *b)
{
    int lead = 0;
    VEC_EACH (broker, &view->brokers) {
        const struct log_dir *its_a = same_dir_on(broker, a), *its_b = its_a ? same_dir_on(broker, b) : NULL;
        if (its_b && its_a->usable_bytes >= 0 && its_b->usable_bytes >= 0)
            lead += llabs(its_a->usable_bytes - its_b->usable_bytes) > WRITTEN_MEANWHILE ? 1 : -1;
    }
    return lead > 0;
}

static void part_by_other_brokers(const struct cluster_view *view, const struct broker_view *broker,
                                  const struct log_dir *first)
{
    size_t number = first->shared_as;
    const struct log_dir *second = first + 1, *end = broker->dirs.items + broker->dirs.count;
    while (second < end && second->shared_as != number)
        second++;
    if (second < end && !most_brokers_show_two_disks(view, first, second))
        return;
    VEC_EACH (dir, &broker->dirs)
        dir->shared_as = dir->shared_as == number ? 0 : dir->shared_as;
}

void view_find_file_systems(struct cluster_view *view)
{
    VEC_EACH (broker, &view->brokers) {
        VEC_EACH (dir, &broker->dirs)
            dir->shared_as = judge_by_figures(broker, dir);
        for (size_t i = 0; i < broker->dirs.count; i++)
            if (broker->dirs.items[i].shared_as == i + 1)
                part_by_other_brokers(view, broker, &broker->dirs.items[i]);
    }
}

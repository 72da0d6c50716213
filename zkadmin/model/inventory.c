#include "model/inventory.h"

bool inventory_has_all_disks(const struct inventory *inventory)
{
    VEC_EACH (dir, &inventory->dirs)
        if (dir->unreadable)
            return false;
    return inventory->from_properties;
}

size_t inventory_count_logs(const struct inventory *inventory)
{
    size_t count = 0;
    VEC_EACH (dir, &inventory->dirs)
        count += dir->logs.count;
    return count;
}

bool is_topic_id(const char *text)
{
    enum { LENGTH = 22 };
    return strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_") == LENGTH && !text[LENGTH];
}

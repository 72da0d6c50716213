/* Why a view is not whole, in words. */
#include "model/view.h"

enum { CAUSES_SHOWN = 3, BROKERS_SHOWN = 3 };

struct answer answer_copy(struct arena *arena, struct answer answer)
{
    return (struct answer){answer.status, arena_strdup(arena, answer.cause), answer.hint};
}

static const struct answer *first_failure(const struct broker_view *broker, unsigned parts)
{
    const struct answer *answers[] = {
        &broker->answer,
        parts & VIEW_LOG_DIRS ? &broker->log_dirs_answer : NULL,
        parts & (VIEW_OFFSETS | VIEW_FOLLOWER_OFFSETS) ? &broker->offsets_answer : NULL,
        parts & VIEW_TOPIC_CONFIGS ? &broker->topic_configs_answer : NULL,
        parts & VIEW_BROKER_CONFIGS ? &broker->config_answer : NULL,
        parts & VIEW_GROUPS ? &broker->groups_answer : NULL,
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (answers[i] && answers[i]->status != ANSWER_OK)
            return answers[i];
    return NULL;
}

bool view_wants_login(const struct broker_view *broker)
{
    return broker &&
           (broker->other_protocol || broker->answer.status == ANSWER_DENIED ||
            broker->log_dirs_answer.status == ANSWER_DENIED || broker->offsets_answer.status == ANSWER_DENIED ||
            broker->topic_configs_answer.status == ANSWER_DENIED || broker->config_answer.status == ANSWER_DENIED);
}

static const char *cause_of(const struct answer *answer)
{
    return answer->cause ? answer->cause : "this was not asked";
}

struct group {
    const struct answer *failure;
    struct names brokers;
};

bool view_is_complete(struct arena *arena, const struct cluster_view *view, unsigned parts, struct error *err)
{
    struct group groups[CAUSES_SHOWN] = {0};
    size_t others = 0;
    VEC_EACH (broker, &view->brokers) {
        const struct answer *failure = first_failure(broker, parts);
        if (!failure)
            continue;
        size_t i = 0;
        while (i < CAUSES_SHOWN && groups[i].failure && !text_equal(groups[i].failure->cause, failure->cause))
            i++;
        if (i == CAUSES_SHOWN) {
            others++;
            continue;
        }
        groups[i].failure = failure;
        VEC_PUSH(arena, &groups[i].brokers,
                 broker->address ? arena_printf(arena, "%d (%s)", broker->id, broker->address)
                                 : arena_printf(arena, "%d", broker->id));
    }
    struct text message = {0};
    for (size_t i = 0; i < CAUSES_SHOWN && groups[i].failure; i++)
        text_printf(arena, &message, "%sbroker%s %s: %s", i ? "; " : "", text_plural(groups[i].brokers.count),
                    names_text(arena, &groups[i].brokers, BROKERS_SHOWN), cause_of(groups[i].failure));
    if (others)
        text_printf(arena, &message, "; %zu more failed for other causes", others);
    const struct answer *failure = groups[0].failure;
    if (!failure && parts & VIEW_OFFLINE_REPLICAS && view->offline.answer.status != ANSWER_OK) {
        failure = &view->offline.answer;
        text_printf(arena, &message, "offline replicas: %s", cause_of(failure));
    }
    if (!failure)
        return true;
    error_set(err, ERR_UNREACHABLE, "%s", text_string(&message));
    return error_hint(err, "%s", failure->hint ? failure->hint : "");
}

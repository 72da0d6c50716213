/* A plan against the strays on its targets. safety/stray.c judges. */
#include "check/rules.h"
#include "safety/stray.h"

void find_moves_onto_last_copies(struct inspection *in)
{
    struct examples moves = {0};
    const char *why = NULL;
    VEC_EACH (move, in->preflight->plan) {
        struct verdict verdict = judge_move_onto_strays(in->arena, in->cluster, in->cluster->view, move);
        if (verdict_permits(verdict, &in->preflight->guards, move->topic))
            continue;
        why = why ? why : verdict.why;
        ADD_EXAMPLE(in, &moves, "%s-%d", move->topic, move->partition);
    }
    if (moves.count > 0)
        add_finding(
            in, moves.count,
            "choose other targets, or copy those directories to a safe place and add --allow-data-loss. To make "
            "the strays the replicas again, stop all brokers and use `zkadmin restore --inventory`",
            "%zu partition%s would be copied over a larger stray: %s. For %s, %s", moves.count,
            text_plural(moves.count), examples_text(in, &moves), moves.count > 1 ? "the first" : "this one", why);
}

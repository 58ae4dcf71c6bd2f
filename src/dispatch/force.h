/* Parses KPICK_FORCE: "op:impl,op2:impl2", where an impl of "?" asks for a list. */
#ifndef KPICK_DISPATCH_FORCE_H
#define KPICK_DISPATCH_FORCE_H

#include <kpick/kpick.h>

enum { FORCE_MAX_BYTES = 1 << 16 };

typedef struct {
    const char *op;
    const char *impl; /* NULL if only a list is wanted */
    bool wants_list;
    bool used; /* an op of this name was created */
} force_rule;

typedef struct {
    force_rule *rules; /* one more, with no op, ends them */
    size_t count;
    char *text; /* which the rules point into */
} force_rules;

/* `origin` names the text in messages. Free `out` whatever the status. */
kpick_status force_parse(const char *text, const char *origin, force_rules *out);

force_rule *force_find(const force_rules *rules, const char *op);

void force_free(force_rules *rules);

#endif

#include "dispatch/force.h"

#include <stdlib.h>
#include <string.h>

#include "support/error.h"
#include "support/text.h"

static char *trim(char *text)
{
    static const char spaces[] = " \t\r\n";
    text += strspn(text, spaces);
    size_t length = strlen(text);
    while (length > 0 && strchr(spaces, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

force_rule *force_find(const force_rules *rules, const char *op)
{
    for (force_rule *rule = rules->rules; rule && rule->op; rule++)
        if (strcmp(rule->op, op) == 0)
            return rule;
    return NULL;
}

typedef struct {
    const char *subject; /* NULL: no fault */
    const char *fault;
} item_fault;

static item_fault add_item(force_rules *out, char *item)
{
    char *colon = strchr(item, ':');
    if (!colon)
        return (item_fault){"it", "has no ':'"};
    if (strchr(colon + 1, ':'))
        return (item_fault){"it", "has more than one ':'"};
    *colon = '\0';
    const char *op = trim(item), *impl = trim(colon + 1);
    bool wants_list = strcmp(impl, "?") == 0;
    if (text_name_fault(op))
        return (item_fault){"the op's name", text_name_fault(op)};
    if (!wants_list && text_name_fault(impl))
        return (item_fault){"the impl's name", text_name_fault(impl)};

    force_rule *rule = force_find(out, op);
    if (!rule) {
        rule = &out->rules[out->count++];
        *rule = (force_rule){.op = op};
    }
    if (wants_list)
        rule->wants_list = true;
    else if (rule->impl && strcmp(rule->impl, impl) != 0)
        return (item_fault){"that op", "is already forced to another impl"};
    else
        rule->impl = impl;
    return (item_fault){0};
}

kpick_status force_parse(const char *text, const char *origin, force_rules *out)
{
    *out = (force_rules){0};
    if (!text || !*text)
        return KPICK_OK;
    if (strnlen(text, FORCE_MAX_BYTES + 1) > FORCE_MAX_BYTES)
        return error_set(KPICK_ERROR_LIMIT, "%s is longer than the limit of %d bytes", origin,
                         FORCE_MAX_BYTES);

    size_t items = 1;
    for (const char *at = text; *at; at++)
        items += *at == ',';
    out->text = strdup(text);
    out->rules = calloc(items + 1, sizeof *out->rules);
    if (!out->text || !out->rules)
        return error_no_memory("reading the forced impls");

    char *rest = NULL;
    for (char *item = strtok_r(out->text, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        item = trim(item);
        if (!*item)
            continue;
        const char *as_typed = text + (item - out->text);
        int length = (int)strnlen(item, 600);
        item_fault fault = add_item(out, item);
        if (fault.subject)
            return error_set(KPICK_ERROR_INVALID,
                             "%s=\"%.600s\" is malformed at \"%.*s\": %s %s (write "
                             "op:impl,op2:impl2)",
                             origin, text, length, as_typed, fault.subject, fault.fault);
    }
    return KPICK_OK;
}

void force_free(force_rules *rules)
{
    free(rules->rules);
    free(rules->text);
    *rules = (force_rules){0};
}

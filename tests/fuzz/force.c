/* Any text as KPICK_FORCE. */
#include <string.h>

#include "dispatch/force.h"
#include "fuzz/require.h"
#include "support/text.h"

static void check_rule(const force_rules *rules, const force_rule *rule, const char *text)
{
    require(!text_name_fault(rule->op) && strstr(text, rule->op));
    require(rule->impl ? !text_name_fault(rule->impl) && strstr(text, rule->impl)
                       : rule->wants_list);
    require(force_find(rules, rule->op) == rule);
}

/* The rules, written out with other spacing, mean the same. */
static void check_written_again(const force_rules *rules)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    require(stream);
    for (size_t i = 0; i < rules->count; i++) {
        if (rules->rules[i].impl)
            fprintf(stream, " %s : %s,", rules->rules[i].op, rules->rules[i].impl);
        if (rules->rules[i].wants_list)
            fprintf(stream, "%s:?\n,", rules->rules[i].op);
    }
    require(fclose(stream) == 0);

    force_rules again;
    require(force_parse(text, "again", &again) == KPICK_OK && again.count == rules->count);
    for (size_t i = 0; i < rules->count; i++) {
        const force_rule *before = &rules->rules[i], *after = &again.rules[i];
        require(strcmp(before->op, after->op) == 0 && before->wants_list == after->wants_list);
        require(before->impl && after->impl ? strcmp(before->impl, after->impl) == 0
                                            : before->impl == after->impl);
    }
    force_free(&again);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Leaves room for the spacing that is added. */
    char *text =
        strndup((const char *)data, size < FORCE_MAX_BYTES / 4 ? size : FORCE_MAX_BYTES / 4);
    require(text);
    force_rules rules;
    kpick_status status = force_parse(text, "KPICK_FORCE", &rules);
    if (status == KPICK_OK) {
        require((rules.count > 0) == (strchr(text, ':') != NULL));
        for (size_t i = 0; i < rules.count; i++)
            check_rule(&rules, &rules.rules[i], text);
        check_written_again(&rules);
    } else {
        require(status == KPICK_ERROR_INVALID);
        require(strstr(kpick_last_error(), "KPICK_FORCE=") && !strchr(kpick_last_error(), '\n'));
    }
    force_free(&rules);
    free(text);
    return 0;
}

/* Any bytes as the text of a cache. */
#include <string.h>

#include "cache/entry.h"
#include "cache/key.h"
#include "cache/lines.h"
#include "cache/seal.h"
#include "fuzz/require.h"

static bool same_print(fingerprint left, fingerprint right)
{
    return left.shape == right.shape && left.key == right.key && left.family == right.family;
}

static void check_printed_again(const cache_decision *decision, fingerprint print)
{
    char *line = entry_print(decision);
    require(line && strcspn(line, "\n") + 1 == strlen(line));
    parsed_entry again = {0};
    require(entry_parse(line, strlen(line) - 1, &again) == ENTRY_SOUND);
    require(same_print(key_fingerprint(&again.decision), print));
    require(again.decision.verdict == decision->verdict);
    for (size_t i = 0; i < decision->impl_count; i++) {
        require(again.decision.impls[i].state == decision->impls[i].state);
        require(again.decision.impls[i].place == decision->impls[i].place);
    }
    entry_release(&again);
    free(line);
}

static void check_model(cache *store, const parsed_entry *entry, fingerprint print)
{
    const cache_decision *key = &entry->decision;
    require(same_print(key_model_fingerprint(key), print));
    cache_model found;
    require(cache_find_model(store, key, &found) && found.cost_count == entry->model.cost_count);
    for (size_t i = 0; i < found.cost_count; i++)
        require(key->impls[found.costs[i].impl].place == entry->model.costs[i].impl);

    char *line = entry_print_model(key, &found);
    parsed_entry again = {0};
    require(line && entry_parse(line, strlen(line) - 1, &again) == ENTRY_MODEL);
    require(same_print(key_model_fingerprint(&again.decision), print));
    entry_release(&again);
    free(line);
    free(found.costs);
    free(found.settings);
}

/* Whatever a load keeps, but for a forged seal, is newer, or else sound and found by its own key.
 */
static bool check_kept_line(fingerprint print, text_span line, void *store)
{
    parsed_entry entry = {0};
    entry_kind kind = entry_parse(line.bytes, line.length, &entry);
    if (seal_holds(line, &(fingerprint){0}) && kind >= ENTRY_NEWER) {
        entry_release(&entry);
        return true;
    }
    require(kind == ENTRY_SOUND || kind == ENTRY_MODEL || kind == ENTRY_SEARCH ||
            kind == ENTRY_NEWER);
    if (kind == ENTRY_MODEL)
        check_model(store, &entry, print);
    if (kind == ENTRY_SEARCH)
        require(same_print(key_search_fingerprint(&entry.decision), print));
    if (kind == ENTRY_SOUND) {
        cache_decision *decision = &entry.decision;
        require(same_print(key_fingerprint(decision), print));
        check_printed_again(decision, print);
        require(cache_may_have_shape(store, decision->op, decision->shape, decision->rank));

        for (size_t i = 0; i < decision->impl_count; i++) {
            free(decision->impls[i].why);
            decision->impls[i].state = KPICK_STATE_RACING;
        }
        require(cache_find(store, decision));
        size_t winners = 0;
        for (size_t i = 0; i < decision->impl_count; i++)
            winners += decision->impls[i].state == KPICK_STATE_WINNER;
        require(winners == 1);
    }
    entry_release(&entry);
    return true;
}

/* An export is a cache with the same entries, and with nothing left for a compaction to drop. */
static void check_export(cache *store, const cache_index *loaded)
{
    char *text;
    size_t size;
    require(cache_export(store, &text, &size) == KPICK_OK && text[size] == '\0');
    cache_index index = {0};
    lines_report report;
    require(lines_load((text_span){text, size}, &index, &report));
    require(index.count == loaded->count && report.damaged == 0 && report.superseded == 0);
    size_t length;
    char *again = index_join(&index, NULL, &length);
    require(again && length == size && memcmp(again, text, size) == 0);
    free(again);
    free(text);
    index_clear(&index);
}

static void count_warning(kpick_log_level level, const char *message, void *count)
{
    require(level == KPICK_LOG_WARNING && strstr(message, ": line "));
    ++*(int *)count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    text_span text = {(const char *)data, size};
    while (text.length > 0 && text.bytes[text.length - 1] == '\0')
        text.length--;
    cache_index index = {0};
    lines_report report;
    require(lines_load(text, &index, &report));
    require((report.first_fault != NULL) == (report.damaged + report.newer > 0));

    int warnings = 0;
    const logger log = {count_warning, &warnings, KPICK_LOG_WARNING};
    cache *store;
    require(cache_open(NULL, &log, &store) == KPICK_OK);
    kpick_status status = cache_import(store, text.bytes, size);
    require(status == (lines_are_foreign(text) ? KPICK_ERROR_INVALID : KPICK_OK));
    if (status == KPICK_OK) {
        index_each(&index, check_kept_line, store);
        check_export(store, &index);
        require(warnings == (report.first_fault != NULL));
    }
    cache_close(store);
    index_clear(&index);
    return 0;
}

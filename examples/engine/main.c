/* Continues a prompt with GPT-2, and then says what kpick did. `make model` fetches distilgpt2. */
#include <locale.h>
#include <string.h>
#include <unistd.h>

#include "gpt2.h"
#include "require.h"
#include "tokens.h"

#define USAGE "usage: engine [-w f32|f16|bf16] [-t THREADS] [-n TOKENS] [--] FOLDER PROMPT"

static long count_in(const char *text)
{
    char *end;
    long count = strtol(text, &end, 10);
    REQUIRE(end > text && !*end && count > 0 && count <= INT32_MAX, "%s is no count; " USAGE, text);
    return count;
}

static kpick_dtype dtype_in(const char *text)
{
    bool is_f16 = !strcmp(text, "f16"), is_bf16 = !strcmp(text, "bf16");
    REQUIRE(is_f16 || is_bf16 || !strcmp(text, "f32"), "%s is no dtype; " USAGE, text);
    return is_f16 ? KPICK_F16 : is_bf16 ? KPICK_BF16 : KPICK_F32;
}

int main(int argc, char **argv)
{
    kpick_dtype dtype = KPICK_F32;
    long threads = 1, wanted = 40;
    for (int option; (option = getopt(argc, argv, "w:t:n:")) != -1;) {
        REQUIRE(option != '?', USAGE);
        dtype = option == 'w' ? dtype_in(optarg) : dtype;
        threads = option == 't' ? count_in(optarg) : threads;
        wanted = option == 'n' ? count_in(optarg) : wanted;
    }
    REQUIRE(argc - optind == 2, USAGE);
    REQUIRE(setlocale(LC_CTYPE, "C.UTF-8"), "the locale C.UTF-8 is missing");
    const char *folder = argv[optind], *prompt = argv[optind + 1];

    gpt2 model = gpt2_load(folder, dtype);
    products_start(&model, (uint32_t)threads);
    json_t *numbers = tokens_load(folder, model.vocabulary);
    const json_t *end = json_object_get(numbers, "<|endoftext|>");
    int32_t *tokens = allocate(strlen(prompt) * sizeof *tokens);
    int32_t token = gpt2_next(&model, tokens, tokens_encode(numbers, prompt, tokens));
    fputs(prompt, stdout);
    while (!end || token != json_integer_value(end)) {
        tokens_print(numbers, token);
        if (--wanted == 0 || model.length == model.most_tokens)
            break;
        token = gpt2_next(&model, &token, 1);
    }
    puts("");
    fflush(stdout);

    kpick_print_summary(model.context, stderr);
    free(tokens);
    json_decref(numbers);
    products_end(&model);
    gpt2_free(&model);
    return 0;
}

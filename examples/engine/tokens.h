/* GPT-2's byte-pair encoding. It needs a UTF-8 locale, to know letters. */
#ifndef ENGINE_TOKENS_H
#define ENGINE_TOKENS_H

#include <jansson.h>
#include <stdint.h>

/* Reads vocab.json, and gives an object from each token's bytes to its number. */
json_t *tokens_load(const char *folder, int64_t vocabulary);

/* `tokens` has room for one for each byte. Gives their count. */
int64_t tokens_encode(const json_t *numbers, const char *text, int32_t *tokens);

void tokens_print(json_t *numbers, int32_t token);

#endif

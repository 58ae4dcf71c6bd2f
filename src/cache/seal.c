#include "cache/seal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPENING ",\"seal\":\""
enum { WORDS = 4, DIGITS = 16, SEAL_BYTES = sizeof OPENING - 1 + (size_t)WORDS * DIGITS + 2 };

static void write_seal(char seal[SEAL_BYTES + 1], text_span fields, fingerprint print)
{
    uint64_t sum =
        hash_word(hash_word(hash_word(SEAL_VERSION, print.shape), print.key), print.family);
    snprintf(seal, SEAL_BYTES + 1,
             OPENING "%016" PRIx64 "%016" PRIx64 "%016" PRIx64 "%016" PRIx64 "\"}", print.shape,
             print.key, print.family, hash_bytes(sum, fields.bytes, fields.length));
}

char *seal_line(char *line, fingerprint print)
{
    size_t length = line ? strlen(line) - strlen("}\n") : 0;
    char *sealed = line ? realloc(line, length + SEAL_BYTES + 2) : NULL;
    if (!sealed) {
        free(line);
        return NULL;
    }
    write_seal(sealed + length, (text_span){sealed, length}, print);
    memcpy(sealed + length + SEAL_BYTES, "\n", 2);
    return sealed;
}

bool seal_holds(text_span line, fingerprint *print)
{
    if (line.length < SEAL_BYTES)
        return false;
    text_span fields = {line.bytes, line.length - SEAL_BYTES};
    uint64_t words[WORDS - 1];
    char seal[SEAL_BYTES + 1] = "";
    for (size_t i = 0; i < WORDS - 1; i++)
        words[i] = strtoull(
            memcpy(seal, line.bytes + fields.length + strlen(OPENING) + i * DIGITS, DIGITS), NULL,
            16);
    *print = (fingerprint){words[0], words[1], words[2]};
    write_seal(seal, fields, *print);
    return memcmp(seal, line.bytes + fields.length, SEAL_BYTES) == 0;
}

/* A property that a fuzz target holds its input to. libFuzzer saves the input that breaks one. */
#ifndef KPICK_TESTS_FUZZ_REQUIRE_H
#define KPICK_TESTS_FUZZ_REQUIRE_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define require(property)                                                                          \
    ((property)                                                                                    \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: broken: %s\n", __FILE__, __LINE__, #property), abort()))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif

#include "evidence/reading/shape_names.h"

#include <stdio.h>
#include <string.h>

static bool split(const char *text, size_t rank, integer_names *out)
{
    for (size_t i = 0; i < rank; i++) {
        text += strspn(text, " ");
        size_t whole = strcspn(text, ","), length = whole;
        while (length > 0 && text[length - 1] == ' ')
            length--;
        bool is_last = !text[whole];
        if (length == 0 || length > KPICK_MAX_NAME || is_last != (i + 1 == rank))
            return false;
        memcpy(out->of[i], text, length);
        text += whole + 1;
    }
    return true;
}

integer_names shape_names_split(const char *text, size_t rank)
{
    integer_names out = {0};
    if (!text || !split(text, rank, &out))
        for (size_t i = 0; i < rank; i++)
            snprintf(out.of[i], sizeof out.of[i], "integer %zu", i + 1);
    return out;
}

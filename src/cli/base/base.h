/* What every file of the command starts from. The command is no library: on trouble it says why and
 * exits, and it keeps until then whatever it needs for its whole run. */
#ifndef KPICK_CLI_BASE_H
#define KPICK_CLI_BASE_H

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <kpick/evidence.h>
#include <kpick/ops.h>

#include "support/json.h"
#include "support/monotonic.h"
#include "support/text.h"

#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS UINT64_C(1000000000)
#define DAY_NS (86400 * SECOND_NS)
#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))
#define LIKE_PRINTF(place) __attribute__((format(printf, place, (place) + 1)))

/* ---- trouble.c ---- */

typedef enum {
    EXIT_HOLDS = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2, /* also unreadable input and unwritable output */
    EXIT_INCONCLUSIVE = 3,
    EXIT_ABSENT = 77
} exit_status;

extern const char *command_name;
extern char trouble_place[2048]; /* starts each failure's message, as in "in.csv:3: " */

extern void (*on_giving_up)(const char *failure);

/* One line on standard error. */
void complain(const char *format, ...) LIKE_PRINTF(1);

/* Each ends the command; or the worker, whose parent then has the message. */
_Noreturn void give_up(exit_status status, const char *format, ...) LIKE_PRINTF(2);
#define refuse(...) give_up(EXIT_USAGE, __VA_ARGS__)

/* Gives up with kpick_last_error, unless the status is KPICK_OK. */
void must(kpick_status status);

/* Zeroed, and never NULL. Jansson allocates here too. */
void *allocate(size_t count, size_t size);

/* ---- output.c. Users' text stays text. ---- */

typedef enum { COLOUR_NONE, COLOUR_BOLD, COLOUR_GOOD, COLOUR_BAD } colour;

extern bool wants_json;

void print_line(colour shade, const char *format, ...) LIKE_PRINTF(2);
#define say(...) print_line(COLOUR_NONE, __VA_ARGS__)

/* Each takes the value. */
void print_json(json_t *value);
bool write_json(FILE *stream, json_t *value);

/* Closes a file that was written, or never opened. Complains and gives false if any was lost. */
bool close_output(FILE *file, const char *what);

/* The same for standard output, which stays open. */
bool output_finish(void);

/* On standard error: a bar on a terminal, and otherwise a line now and then. Cheap to call. */
void progress_show(uint64_t done, uint64_t total, const char *unit_and_note);
void progress_end(void);

/* ---- table.c. Each column is aligned 'l' or 'r', and the first row is the heading. ---- */

typedef struct {
    const char *alignment;
    json_t *cells;
} text_table;

void table_add(text_table *table, const char *const *row);
#define ROW(table, ...) table_add(&(table), (const char *const[]){__VA_ARGS__})

/* Prints it and frees it. */
void table_finish(text_table *table);

/* ---- values.c ---- */

enum { TEXT_BYTES = 2048 };

char *format_text(char text[TEXT_BYTES], const char *format, ...) LIKE_PRINTF(2);
/* Lasts to the end of the block. */
#define TEXT(...) format_text((char[TEXT_BYTES]){0}, __VA_ARGS__)
#define COPY(array, text) snprintf(array, sizeof(array), "%.*s", (int)sizeof(array) - 1, text)
#define TIME(ns) duration_text((double)(ns)).text
#define TIME_OR_DASH(ns) ((ns) > 0 ? TEXT("%s", TIME(ns)) : "-")

static inline bool same(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

/* The valid choices, for a message: "cpu, vulkan, cuda". Starts zeroed. */
typedef struct {
    char text[512];
} word_list;

void word_list_add(word_list *list, const char *word);

/* The first keys of an object, which it takes. */
word_list list_keys(json_t *object);

/* From any bytes, such as a path. NULL and "" give null. */
json_t *json_from_text(const char *text);

/* NULL or 0 for a field that is absent, or of another type. */
const char *text_in(const json_t *object, const char *field);
int64_t integer_in(const json_t *object, const char *field);
double number_in(const json_t *object, const char *field);
#define flag_in(object, field) json_is_true(json_object_get(object, field))
size_t shape_in(const json_t *object, const char *field, int64_t shape[KPICK_MAX_RANK]);
shape_string shape_text_in(const json_t *object, const char *field);

typedef struct {
    char text[KPICK_MAX_NAME + 1 + sizeof(shape_string)];
} case_key;

/* "sgemm {64, 768, 768}"; the second from the fields "op" and "shape". */
case_key case_key_for(const char *op, const int64_t *shape, size_t rank);
case_key case_name(const json_t *listed);

/* Loops over a list, or an object's values. `break` only ends one turn. */
#define FOR_ITEMS(item, list)                                                                      \
    for (size_t item##_at = 0; item##_at < json_array_size(list); item##_at++)                     \
        for (json_t *item = json_array_get(list, item##_at); item; item = NULL) /* NOLINT */
#define FOR_VALUES(item, object)                                                                   \
    for (void *item##_at = json_object_iter(object); item##_at;                                    \
         item##_at = json_object_iter_next(object, item##_at))                                     \
        for (json_t *item = json_object_iter_value(item##_at); item; item = NULL) /* NOLINT */
#define KEY_OF(item) json_object_iter_key(item##_at)

/* ---- options.c. Parsing and all help read one table. ---- */

typedef struct option_spec option_spec;

/* Stores the value in the option's field, or refuses it. */
typedef void option_reader(const option_spec *option, const char *text);

struct option_spec {
    const char *name;  /* "--runs" */
    const char *value; /* "N"; NULL for a switch, which sets a bool. "LOG..." takes many */
    const char *help;
    void *field;
    option_reader *read;
    uint64_t least, most; /* of a count or duration */
    const char *choices;  /* words for the shell to complete, between spaces */
};

#define JSON_OPTION                                                                                \
    {                                                                                              \
        "--json", NULL, "print the outcome as JSON", .field = &wants_json                          \
    }

typedef struct {
    const char *name;
    const char *summary;        /* one line, for the list of commands */
    const char *description;    /* whole lines */
    const char *examples;       /* whole lines, indented */
    const char *details;        /* whole lines, after the examples; may be NULL */
    const option_spec *options; /* ends with a NULL name */
    exit_status (*run)(char **operands);
    const char *operands; /* for the usage line, such as "FILE..."; NULL if it takes none */
} command;

extern char **command_line; /* as it was given */

/* Gives the operands: whatever is no option, and all that follows "--". */
char **read_options(const command *self, char **arguments);

option_reader read_text;     /* into a const char * */
option_reader read_choice;   /* the same, of the option's choices */
option_reader read_another;  /* onto a JSON list */
option_reader read_count;    /* into a uint64_t */
option_reader read_duration; /* into a uint64_t of nanoseconds */

/* Each takes the whole text or gives false. */
bool parse_count(const char *text, uint64_t *count);
bool parse_decimal(const char *text, const char *unit, double *number); /* the unit is optional */
bool parse_duration(const char *text, uint64_t *length_ns);

/* Of "cuda" or "cuda:1"; else KPICK_ARCH_DEFAULT. */
kpick_arch arch_in(const char *address);

/* ---- paths.c. A command claims each of its files before it writes one. ---- */

/* Each refuses if an output would share a file, under any name, with an input, another output or
 * standard output. `role` is for the message, as in "--cache". */
void claim_input(const char *role, const char *path);
void claim_output(const char *role, const char *path);

/* Refuses what cannot be written. The library makes a cache's missing folders. */
void check_writable(const char *role, const char *path, bool is_cache);

/* Both. */
void prepare_output(const char *role, const char *path);

option_reader read_input_path, read_output_path;

/* Unlike /proc/self/exe, this is the command even if the dynamic loader was run by name. */
const char *own_program_path(void);

/* ---- shape_line.c: one line of a shapes file, or the value of --shape ---- */

typedef struct {
    char words[KPICK_MAX_RANK + 2][KPICK_MAX_NAME + 1]; /* the op, or a header's first names */
    size_t word_count;
    int64_t shape[KPICK_MAX_RANK];
    size_t rank;                  /* 0 if there are two words or more */
    int64_t last[KPICK_MAX_RANK]; /* of a range such as 1..512; else the same as in `shape` */
    bool is_range;
    int64_t calls;       /* from calls=N, else 1 */
    size_t empty_fields; /* before the first that is not */
} shape_line;

void shape_line_parse(const char *text, shape_line *out);

option_reader read_shape; /* into a shape_line: integers alone */

#endif

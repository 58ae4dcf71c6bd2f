/* Results on standard output and complaints on standard error. Users' text stays text in both. */
#ifndef KPICK_CLI_BASE_OUTPUT_H
#define KPICK_CLI_BASE_OUTPUT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

typedef enum { COLOUR_NONE, COLOUR_BOLD, COLOUR_GOOD, COLOUR_BAD } colour;

/* Later complaints start with "kpick NAME:". */
void output_name_command(const char *name);

/* Each writes one line, with control codes replaced. Colour needs a terminal, and no NO_COLOR. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
void print_line(colour shade, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A terminal that takes escape codes. */
bool is_terminal(FILE *stream);

/* A JSON string from any bytes, such as a path; JSON's null for NULL. */
json_t *json_from_text(const char *text);

/* Takes the item. If memory runs out, *list becomes NULL. */
void json_list_add(json_t **list, json_t *item);

/* Takes the value, which is NULL if memory ran out while it was built. False on failure. */
bool write_json(FILE *stream, json_t *value);

/* The same, to standard output. A failure shows in output_finish. */
void print_json(json_t *value);

/* The same for an object, with one more field: a list too long to hold as a tree, whose items are
 * strings of JSON. */
void print_json_with_list(json_t *object, const char *field, const json_t *texts);

/* Complains and gives false if anything meant for standard output was lost. */
bool output_finish(void);

#endif

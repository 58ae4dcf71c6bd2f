/* The selection targets, and replaying a row of them. The tests and `make bench` share this. */
#ifndef KPICK_TESTS_SELECTION_TABLE_H
#define KPICK_TESTS_SELECTION_TABLE_H

#include "simulate/replay.h"

enum { TABLE_TRACES = 5, TABLE_ROWS = 8 };

typedef struct {
    double ratio;
    bool evidence;
    double most_wrong; /* as a share of races */
    double most_calls; /* on average */
    double least_clear;
} table_row;

extern const table_row table_rows[TABLE_ROWS];

/* Of the verdicts called clear. */
#define TABLE_MOST_WRONG_CLEAR 0.001

/* From tests/traces, below the current folder. */
kpick_status table_load_traces(trace traces[TABLE_TRACES]);

/* Spreads `races` evenly over the traces, and over fast impls of 5 us, 50 us, 450 us and 3 ms. */
kpick_status table_replay(const trace *traces, size_t trace_count, const table_row *row,
                          peer_policy *peer, uint64_t races, replay_totals *totals);

bool table_row_is_met(const table_row *row, const replay_totals *totals);

#endif

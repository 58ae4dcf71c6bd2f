/* Each scenario is a function that every rank runs, in a job of its own. */
#ifndef KPICK_TESTS_MPI_SCENARIOS_H
#define KPICK_TESTS_MPI_SCENARIOS_H

enum { RANKS = 4 };

#define FOR_EACH_SCENARIO(X)                                                                       \
    X(the_slowest_rank_decides)                                                                    \
    X(warm_cold_and_corrupt_caches_race_together)                                                  \
    X(warm_caches_need_no_race)                                                                    \
    X(an_impl_that_one_rank_cannot_run_never_runs)                                                 \
    X(a_failure_or_decline_on_one_rank_counts_on_all)                                              \
    X(a_refusal_on_one_rank_is_a_refusal_on_all)                                                   \
    X(like_ranks_race_each_case_once)                                                              \
    X(like_ranks_search_each_case_once)                                                            \
    X(unlike_ranks_tune_their_own)                                                                 \
    X(a_rank_stores_only_its_own_decisions)                                                        \
    X(others_take_over_from_a_rank_that_stops)                                                     \
    X(one_budget_covers_the_whole_call)                                                            \
    X(bad_arguments_leave_no_rank_waiting)                                                         \
    X(a_lack_of_memory_leaves_no_rank_waiting)

#define DECLARE_SCENARIO(name) void name(void);
FOR_EACH_SCENARIO(DECLARE_SCENARIO)

#endif

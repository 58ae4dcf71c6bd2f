/* An op's account of the time that it may still spend on trials. Starts zeroed. */
#ifndef KPICK_MODEL_LEDGER_H
#define KPICK_MODEL_LEDGER_H

#include <math.h>
#include <stdbool.h>

typedef struct {
    double work_ns; /* of calls that were not locked in */
    double calls;
    double balance_ns;
} ledger;

/* Counts a call that takes about that long, and that trials have spared `saved_ns`. */
static inline void ledger_earn(ledger *account, double cost_ns, double saved_ns)
{
    account->work_ns += cost_ns;
    account->calls++;
    account->balance_ns += 0.02 * (cost_ns + saved_ns);
}

/* A negative amount is a refund. Debt past a fifth of the work is forgiven, so that one dear trial
 * does not keep the best impl untried for good. Gives what was taken, which is all that may later
 * be refunded. */
static inline double ledger_pay(ledger *account, double amount_ns)
{
    double before_ns = account->balance_ns;
    account->balance_ns = fmax(before_ns - amount_ns, -account->work_ns / 5);
    return before_ns - account->balance_ns;
}

/* It allows an overdraft, or cheap shapes would spend all before a dear one could be tried. */
static inline bool ledger_can_pay(const ledger *account, double price_ns)
{
    return account->balance_ns > 0 && price_ns <= account->balance_ns + 0.008 * account->work_ns;
}

/* About how many times over it could pay. */
static inline double ledger_riches(const ledger *account, double price_ns)
{
    return account->balance_ns > 0 ? (account->balance_ns + 0.012 * account->work_ns) / price_ns
                                   : 0;
}

#endif

#include "system/reserve.h"

#include "base/memory.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

/* It is never touched, so it takes no RAM, but it counts against a cap. */
enum { UNCAPPED_BYTES = 4 << 20, MOST_BYTES = 64 << 20, CAP_PARTS = 32 };

static _Atomic(void *) reserve;
static atomic_bool ran_out;

void reserve_hold(void)
{
    struct rlimit data, all;
    getrlimit(RLIMIT_DATA, &data);
    getrlimit(RLIMIT_AS, &all);
    rlim_t cap = MIN(data.rlim_cur, all.rlim_cur);
    reserve =
        malloc(cap == RLIM_INFINITY ? UNCAPPED_BYTES : (size_t)MIN(cap / CAP_PARTS, MOST_BYTES));
}

bool reserve_release(void)
{
    free(atomic_exchange(&reserve, NULL));
    return ran_out;
}

/* The log is for the loop's thread only, and allocates. */
bool memory_rescue(void)
{
    void *block = atomic_exchange(&reserve, NULL);
    if (!block) {
        fputs("diffestd: out of memory; what came since the last save is lost\n", stderr);
        return false;
    }
    free(block);
    ran_out = true;
    fputs("diffestd: out of memory; saving the state and stopping\n", stderr);
    kill(getpid(), SIGTERM);
    return true;
}

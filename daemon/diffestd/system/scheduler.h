/* Shares the loop between clients and files. Work is done in short slices, in turn, and the loop
 * polls again after a millisecond of each lane, so no flood keeps a query waiting. */
#ifndef DIFFESTD_SYSTEM_SCHEDULER_H
#define DIFFESTD_SYSTEM_SCHEDULER_H

#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

enum lane { LANE_QUERIES, LANE_INPUT, LANES };

enum { QUANTUM_MOST = 65536 };

struct job {
    /* Does one slice, and returns whether there is more to do at once. It may cancel its own job,
     * whose memory must then last until it returns. */
    bool (*run)(void *owner);
    void *owner;
    enum lane lane;
    /* Bytes to take in one slice. The scheduler fits it to what the job's bytes cost. */
    size_t quantum;
    bool queued;
    TAILQ_ENTRY(job) link;
};

struct scheduler *scheduler_new(uv_loop_t *loop);
/* Cancel every job first. */
void scheduler_close(struct scheduler *scheduler);

struct job job_new(enum lane lane, bool (*run)(void *owner), void *owner);
/* Either is harmless when repeated. */
void scheduler_add(struct scheduler *scheduler, struct job *job);
void scheduler_cancel(struct scheduler *scheduler, struct job *job);

#endif

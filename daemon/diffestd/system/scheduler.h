/* Shares the loop between clients and files. Work is done in short slices, in turn, and the loop
 * polls again after a millisecond of each lane, so no flood keeps a query waiting.
 *
 * A step of the node ends its slice when work_yields() of base/work.h says so. Work that cannot be
 * cut short, such as a mixture's fit, calls work_pause(). Once it has taken a few milliseconds, the
 * lane of queries runs within those calls. */
#ifndef DIFFESTD_SYSTEM_SCHEDULER_H
#define DIFFESTD_SYSTEM_SCHEDULER_H

#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

/* Jobs of the first lane change nothing while work_paused(). The last has those put off. */
enum lane { LANE_QUERIES, LANE_INPUT, LANE_LATER, LANES };

enum { QUANTUM_MOST = 65536 };

struct job {
    /* Does one slice, and returns whether there is more to do at once. It may cancel its own job,
     * whose memory must then last until it returns. */
    bool (*run)(void *owner);
    void *owner;
    enum lane lane;
    /* Bytes to take in one slice. The scheduler fits it to what the job's bytes cost. */
    size_t quantum;
    bool queued, later, running;
    TAILQ_ENTRY(job) link;
};

struct scheduler *scheduler_new(uv_loop_t *loop);
/* Cancel every job first. */
void scheduler_close(struct scheduler *scheduler);

bool scheduler_has_jobs(const struct scheduler *scheduler);

/* Allows pauses, or with NULL ends them. In each, `attend` stands in for the loop: it queues the
 * jobs of those who have asked something. */
void scheduler_allow_pauses(struct scheduler *scheduler, void (*attend)(void *context),
                            void *context);
/* Until it is called with false, work_holds() everything. */
void scheduler_hold_all(struct scheduler *scheduler, bool held);

struct job job_new(enum lane lane, bool (*run)(void *owner), void *owner);
/* Either is harmless when repeated. */
void scheduler_add(struct scheduler *scheduler, struct job *job);
void scheduler_cancel(struct scheduler *scheduler, struct job *job);
/* Queues a query that paused work is in the way of, for the next pause or turn. */
void scheduler_put_off(struct scheduler *scheduler, struct job *job);

#endif

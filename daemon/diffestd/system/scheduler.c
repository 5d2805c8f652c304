#include "system/scheduler.h"

#include "base/memory.h"
#include "system/clock.h"
#include "system/handle.h"

enum { QUANTUM_LEAST = 32, QUANTUM_FIRST = 512 };

/* Seconds that a lane may have in one turn of the loop. */
static const double TURN = 0.001;

struct scheduler {
    uv_check_t *after_poll;
    uv_idle_t *busy; /* keeps the loop from sleeping while jobs wait */
    TAILQ_HEAD(, job) lanes[LANES];
};

/* A row costs from nanoseconds to milliseconds, depending on the models. */
static void fit_quantum(struct job *job, double seconds, bool filled)
{
    if (seconds > TURN)
        job->quantum = (size_t)fmax(QUANTUM_LEAST, job->quantum * fmax(TURN / 2 / seconds, 0.25));
    else if (filled && seconds < TURN / 2)
        job->quantum = (size_t)fmin(QUANTUM_MOST, 2.0 * job->quantum);
}

static void run_lane(struct scheduler *scheduler, enum lane lane)
{
    if (TAILQ_EMPTY(&scheduler->lanes[lane]))
        return;
    double now = clock_now(), end = now + TURN;
    struct job *job;
    while (now < end && (job = TAILQ_FIRST(&scheduler->lanes[lane]))) {
        scheduler_cancel(scheduler, job);
        double start = now;
        bool more = job->run(job->owner);
        now = clock_now();
        fit_quantum(job, now - start, more);
        if (more)
            scheduler_add(scheduler, job);
    }
}

static void run_turn(uv_check_t *handle)
{
    struct scheduler *scheduler = handle->data;
    run_lane(scheduler, LANE_QUERIES);
    run_lane(scheduler, LANE_INPUT);
    if (TAILQ_EMPTY(&scheduler->lanes[LANE_QUERIES]) && TAILQ_EMPTY(&scheduler->lanes[LANE_INPUT]))
        uv_idle_stop(scheduler->busy);
}

static void stay_awake(uv_idle_t *handle)
{
    (void)handle;
}

struct scheduler *scheduler_new(uv_loop_t *loop)
{
    struct scheduler *scheduler = memory_new(1, sizeof *scheduler);
    for (size_t lane = 0; lane < LANES; lane++)
        TAILQ_INIT(&scheduler->lanes[lane]);
    scheduler->after_poll = handle_new(UV_CHECK, scheduler);
    uv_check_init(loop, scheduler->after_poll);
    uv_check_start(scheduler->after_poll, run_turn);
    scheduler->busy = handle_new(UV_IDLE, scheduler);
    uv_idle_init(loop, scheduler->busy);
    return scheduler;
}

void scheduler_close(struct scheduler *scheduler)
{
    handle_close(scheduler->after_poll);
    handle_close(scheduler->busy);
    free(scheduler);
}

struct job job_new(enum lane lane, bool (*run)(void *owner), void *owner)
{
    return (struct job){.run = run, .owner = owner, .lane = lane, .quantum = QUANTUM_FIRST};
}

void scheduler_add(struct scheduler *scheduler, struct job *job)
{
    if (job->queued)
        return;
    job->queued = true;
    TAILQ_INSERT_TAIL(&scheduler->lanes[job->lane], job, link);
    uv_idle_start(scheduler->busy, stay_awake);
}

void scheduler_cancel(struct scheduler *scheduler, struct job *job)
{
    if (job->queued)
        TAILQ_REMOVE(&scheduler->lanes[job->lane], job, link);
    job->queued = false;
}

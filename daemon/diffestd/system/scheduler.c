#include "system/scheduler.h"

#include "base/memory.h"
#include "base/work.h"
#include "system/clock.h"
#include "system/handle.h"

enum { QUANTUM_LEAST = 32, QUANTUM_FIRST = 512 };

/* Seconds that a lane may have in one turn of the loop. */
static const double TURN = 0.001;
/* Seconds after which a reply makes way. Somebody is waiting for it, so a usual one does not. */
static const double ANSWER_SLICE = 0.01;
/* Seconds of CPU time that work may take before its first pause. Usual work ends sooner. */
static const double PATIENCE = 0.004;

/* A query within a pause may be long too, and pause in turn. The stack bounds how often. */
enum { MOST_PAUSES = 4 };

/* Since the loop last polled, or within a pause since that began. */
struct stretch {
    double began;    /* 0 until the work first asks to pause or to yield */
    double check_at; /* on the coarse clock */
    double cpu;      /* at the first check, or 0 */
    bool owed;       /* the last pause held something that a query is waiting for */
};

struct scheduler {
    uv_check_t *after_poll;
    uv_idle_t *busy; /* keeps the loop from sleeping while jobs wait */
    TAILQ_HEAD(, job) lanes[LANES];

    void (*attend)(void *context);
    void *context;
    struct stretch stretch;
    const void *held[MOST_PAUSES]; /* by the work that is paused, outermost first */
    size_t pauses;
    double queried; /* seconds that queries took in the last turn */
    bool all_held, answering;
};

/* In the loop's thread, while pauses are allowed. */
static _Thread_local struct scheduler *pausing;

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
        if (job->running) {
            scheduler_put_off(scheduler, job);
            continue;
        }
        double start = now;
        job->running = true;
        bool more = job->run(job->owner);
        job->running = false;
        now = clock_now();
        fit_quantum(job, now - start, more);
        if (more)
            scheduler_add(scheduler, job);
    }
}

static void run_queries(struct scheduler *scheduler)
{
    struct job *job, *first = TAILQ_FIRST(&scheduler->lanes[LANE_QUERIES]);
    while ((job = TAILQ_FIRST(&scheduler->lanes[LANE_LATER]))) {
        scheduler_cancel(scheduler, job);
        scheduler_add(scheduler, job);
        /* Once nothing is in their way, those that have waited go first. */
        if (first && !scheduler->pauses) {
            TAILQ_REMOVE(&scheduler->lanes[LANE_QUERIES], job, link);
            TAILQ_INSERT_BEFORE(first, job, link);
        }
    }
    bool answering = scheduler->answering;
    scheduler->answering = true;
    run_lane(scheduler, LANE_QUERIES);
    scheduler->answering = answering;
}

bool scheduler_has_jobs(const struct scheduler *scheduler)
{
    for (size_t lane = 0; lane < LANES; lane++)
        if (!TAILQ_EMPTY(&scheduler->lanes[lane]))
            return true;
    return false;
}

static void run_turn(uv_check_t *handle)
{
    struct scheduler *scheduler = handle->data;
    double start = clock_now();
    run_queries(scheduler);
    scheduler->queried = clock_now() - start;
    run_lane(scheduler, LANE_INPUT);
    scheduler->stretch = (struct stretch){0};
    if (!scheduler_has_jobs(scheduler))
        uv_idle_stop(scheduler->busy);
}

/* Returns whether it had begun before. */
static bool begin(struct stretch *stretch)
{
    if (stretch->began > 0)
        return true;
    stretch->began = clock_now();
    stretch->check_at = clock_read(CLOCK_MONOTONIC_COARSE) + TURN / 2;
    return false;
}

bool work_yields(void)
{
    if (!pausing || !begin(&pausing->stretch))
        return false;
    /* Each slice of a step spoils the previews of a reply, so dear ones must meet few slices. */
    double slice = pausing->answering ? ANSWER_SLICE : fmax(TURN, pausing->queried / 2);
    return clock_now() - pausing->stretch.began > slice;
}

/* CPU time takes a system call to read, so the cheapest clock says when to look. */
static bool is_long(struct stretch *stretch)
{
    double now = clock_read(CLOCK_MONOTONIC_COARSE);
    if (!begin(stretch) || now < stretch->check_at)
        return false;
    stretch->check_at = now + TURN / 2;
    double cpu = clock_read(CLOCK_THREAD_CPUTIME_ID);
    stretch->cpu = stretch->cpu > 0 ? stretch->cpu : cpu;
    return cpu - stretch->cpu >= PATIENCE;
}

void work_pause(const void *subject)
{
    struct scheduler *scheduler = pausing;
    if (!scheduler || scheduler->pauses == MOST_PAUSES ||
        !((scheduler->stretch.owed && !subject) || is_long(&scheduler->stretch)))
        return;
    struct stretch stretch = scheduler->stretch;
    double start = clock_now();
    scheduler->stretch = (struct stretch){0};
    scheduler->held[scheduler->pauses++] = subject;
    scheduler->attend(scheduler->context);
    run_queries(scheduler);
    scheduler->pauses--;
    /* Others wait for the paused work to end, so it gets as long as the queries took, in reason. */
    stretch.check_at =
        clock_read(CLOCK_MONOTONIC_COARSE) + fmin(clock_now() - start + TURN / 2, 4 * PATIENCE);
    stretch.owed = subject && !TAILQ_EMPTY(&scheduler->lanes[LANE_LATER]);
    scheduler->stretch = stretch;
}

bool work_paused(void)
{
    return pausing && pausing->pauses;
}

bool work_holds(const void *subject)
{
    if (!work_paused())
        return false;
    /* What starts in the innermost pause cannot pause, so it had better be short. */
    bool held = pausing->all_held || pausing->pauses == MOST_PAUSES;
    for (size_t i = 0; i < pausing->pauses; i++)
        held |= pausing->held[i] == subject;
    return held;
}

void scheduler_allow_pauses(struct scheduler *scheduler, void (*attend)(void *context),
                            void *context)
{
    scheduler->attend = attend;
    scheduler->context = context;
    pausing = attend ? scheduler : NULL;
}

void scheduler_hold_all(struct scheduler *scheduler, bool held)
{
    scheduler->all_held = held;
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

static enum lane lane_of(const struct job *job)
{
    return job->later ? LANE_LATER : job->lane;
}

static void enqueue(struct scheduler *scheduler, struct job *job, bool later)
{
    if (job->queued)
        return;
    job->queued = true;
    job->later = later;
    TAILQ_INSERT_TAIL(&scheduler->lanes[lane_of(job)], job, link);
    uv_idle_start(scheduler->busy, stay_awake);
}

void scheduler_add(struct scheduler *scheduler, struct job *job)
{
    enqueue(scheduler, job, false);
}

void scheduler_put_off(struct scheduler *scheduler, struct job *job)
{
    enqueue(scheduler, job, true);
}

void scheduler_cancel(struct scheduler *scheduler, struct job *job)
{
    if (job->queued)
        TAILQ_REMOVE(&scheduler->lanes[lane_of(job)], job, link);
    job->queued = false;
}

/* Plays the runs in worker processes. */
#include "workers.h"

#include "../console.h"
#include "trial.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct worker {
    const struct scenario *scenario;
    struct outcomes *outcomes;
    size_t jobs;
    struct plan *plan; /* of the last job, which the next may share */
};

static struct node_estimates *play_job(struct worker *worker, size_t job)
{
    const struct scenario *scenario = worker->scenario;
    size_t run = job / scenario->contender_count;
    if (!worker->plan || worker->plan->run != run) {
        plan_free(worker->plan);
        worker->plan = plan_new(scenario, run);
    }
    return trial_play(worker->plan, job, outcomes_at(worker->outcomes, job));
}

static void work(struct worker *worker)
{
    for (size_t job; (job = outcomes_claim(worker->outcomes)) < worker->jobs;)
        views_free(play_job(worker, job), worker->scenario->nodes.count);
    plan_free(worker->plan);
}

/* If a fork fails, those already there do its share. */
static void start_helpers(struct worker *worker, size_t count)
{
    for (size_t i = 0; i < count && i + 1 < worker->jobs; i++)
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            console_hide_progress();
            work(worker);
            _exit(0);
        }
}

static bool await_helpers(struct error *error)
{
    bool done = true;
    for (int status = 0; wait(&status) > 0;)
        if (status != 0)
            done = error_set(error, "a worker process failed: %s",
                             WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
    return done;
}

bool workers_play(const struct scenario *scenario, size_t processes, struct outcomes *outcomes,
                  struct first_run *first_run, struct error *error)
{
    struct worker worker = {.scenario = scenario,
                            .outcomes = outcomes,
                            .jobs = scenario->runs * scenario->contender_count};
    size_t kept = first_run ? scenario->contender_count : 0;
    for (size_t job = 0; job < kept; job++)
        outcomes_claim(outcomes);
    /* An inherited SIG_IGN would hide how the helpers ended. */
    signal(SIGCHLD, SIG_DFL);
    start_helpers(&worker, processes - 1);
    for (size_t job = 0; job < kept; job++)
        first_run->views[job] = play_job(&worker, job);
    if (first_run) {
        first_run->plan = worker.plan;
        worker.plan = NULL;
    }
    work(&worker);
    return await_helpers(error);
}

void first_run_free(struct first_run *first_run)
{
    for (size_t i = 0; first_run->plan && i < first_run->plan->scenario->contender_count; i++)
        views_free(first_run->views[i], first_run->plan->scenario->nodes.count);
    plan_free(first_run->plan);
}

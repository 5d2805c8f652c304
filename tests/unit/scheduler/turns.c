/* Who goes when, in the daemon's loop. The work here goes on until something has happened, so no
 * test depends on how long that takes. */
#include "../unit.h"

#include "base/work.h"
#include "system/clock.h"
#include "system/scheduler.h"

#include <string.h>

static struct scheduler *scheduler;
static char served[8]; /* the clients' names, in order */

struct client {
    char name;
    const void *subject; /* of its query */
    bool asked;
    struct job job;
};

static bool serve(void *owner)
{
    struct client *client = owner;
    client->asked = true;
    if (work_holds(client->subject)) {
        scheduler_put_off(scheduler, &client->job);
        return false;
    }
    served[strlen(served)] = client->name;
    return false;
}

static void attend(void *context)
{
    (void)context;
}

static void ask(struct client *client)
{
    client->job = job_new(LANE_QUERIES, serve, client);
    scheduler_add(scheduler, &client->job);
}

static const char model;
static struct client early = {'e', .subject = &model};

/* Leaves a query about the model put off by work on it. */
static void start(void)
{
    scheduler = scheduler_new(uv_default_loop());
    scheduler_allow_pauses(scheduler, attend, NULL);
    served[0] = served[1] = early.asked = 0;
    ask(&early);
    while (!early.asked)
        work_pause(&model);
    ck_assert_str_eq(served, "");
}

static void stop(void)
{
    scheduler_allow_pauses(scheduler, NULL, NULL);
    scheduler_close(scheduler);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    uv_loop_close(uv_default_loop());
}

START_TEST(a_query_that_was_put_off_takes_the_first_pause_that_holds_nothing)
{
    work_pause(NULL);
    ck_assert_str_eq(served, "e");
}
END_TEST

START_TEST(a_query_that_was_put_off_goes_before_later_ones)
{
    struct client late = {'l', .subject = &model};
    ask(&late);
    while (scheduler_has_jobs(scheduler))
        uv_run(uv_default_loop(), UV_RUN_NOWAIT);
    ck_assert_str_eq(served, "el");
}
END_TEST

START_TEST(work_yields_in_time_and_starts_afresh_in_the_next_turn)
{
    while (!work_yields())
        continue;
    uv_run(uv_default_loop(), UV_RUN_NOWAIT);
    ck_assert(!work_yields());
}
END_TEST

static bool take_long(void *seconds)
{
    for (double end = clock_now() + *(double *)seconds; clock_now() < end;)
        continue;
    return false;
}

START_TEST(a_slice_is_at_least_half_as_long_as_the_query_before_it)
{
    double seconds = 0.02;
    struct job query = job_new(LANE_QUERIES, take_long, &seconds);
    scheduler_add(scheduler, &query);
    while (scheduler_has_jobs(scheduler))
        uv_run(uv_default_loop(), UV_RUN_NOWAIT);
    double start = clock_now();
    while (!work_yields())
        continue;
    ck_assert_double_ge(clock_now() - start, seconds / 2);
}
END_TEST

void unit_add(Suite *suite)
{
    TCase *cases = tcase_create("turns");
    tcase_add_checked_fixture(cases, start, stop);
    tcase_add_test(cases, a_query_that_was_put_off_takes_the_first_pause_that_holds_nothing);
    tcase_add_test(cases, a_query_that_was_put_off_goes_before_later_ones);
    tcase_add_test(cases, work_yields_in_time_and_starts_afresh_in_the_next_turn);
    tcase_add_test(cases, a_slice_is_at_least_half_as_long_as_the_query_before_it);
    suite_add_tcase(suite, cases);
}

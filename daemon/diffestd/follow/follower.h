/* Watches the files of all `file` inputs, and gives each of their lines to the models once. */
#ifndef DIFFESTD_FOLLOW_FOLLOWER_H
#define DIFFESTD_FOLLOW_FOLLOWER_H

#include "daemon.h"
#include "follow/merge.h"
#include "system/token_bucket.h"

struct follower {
    struct daemon *daemon;
    struct tails tails;
    struct merge merge;
    struct pattern **patterns; /* one for each `file` input, in order */
    size_t pattern_count;
    uint64_t digest; /* of the configuration */
    uv_poll_t *notices;
    uv_timer_t *timer;
    double scan_took; /* seconds, the last time */
    /* A file that is rewritten every second must not wear out the card. */
    struct token_bucket saves;
    /* Called whenever an input has nothing more to read. It must not close the follower. */
    void (*on_rest)(void *context);
    void *context;
};

struct follower *follower_new(struct daemon *daemon, void (*on_rest)(void *context), void *context);
void follower_close(struct follower *follower);
/* As follow_configure(). Every stream is made anew. */
void follower_configure(struct follower *follower, uint64_t digest);
void follower_archive(struct follower *follower, uint64_t format, struct archive *archive);
/* Those that are present under a name that the pattern takes. */
size_t follower_count_files(const struct follower *follower, const struct pattern *pattern);

#endif

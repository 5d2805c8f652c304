/* A question that is asked of each line of a file or a stream. */
#ifndef DIFFESTCTL_LINES_H
#define DIFFESTCTL_LINES_H

#include "client.h"

struct line_question {
    const char *command, *heading;
    renderer *render;    /* one answer */
    const char *nothing; /* the message if no line has one */
};

/* The file that the arguments name, or "-"; NULL if they are FIELD=VALUE. */
const char *lines_file(const struct client *client);
int lines_ask(const struct client *client, const struct line_question *question);

#endif

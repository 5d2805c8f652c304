/* The stated limits. Input past one is refused, with a message that names it. */
#ifndef BASE_LIMITS_H
#define BASE_LIMITS_H

enum {
    LIMIT_FIELDS = 32,     /* of one model */
    LIMIT_COMPONENTS = 32, /* of one mixture */
    LIMIT_CATEGORIES = 32,
    LIMIT_WINDOW = 65536,
    LIMIT_ITERATIONS = 1000,
    LIMIT_INSTANCES = 256, /* of one model under `by` */
    LIMIT_NAME = 255,      /* bytes in the name of a node, model, field or instance */
};

/* Readings beyond this would overflow their own fourth powers. */
#define LIMIT_MAGNITUDE 1e60

#endif

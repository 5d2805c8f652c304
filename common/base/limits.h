/* The stated limits. Input past one is refused, with a message that names it. */
#ifndef BASE_LIMITS_H
#define BASE_LIMITS_H

enum {
    LIMIT_FIELDS = 32,     /* of one model */
    LIMIT_COMPONENTS = 32, /* of one mixture */
    LIMIT_CATEGORIES = 32,
    LIMIT_WINDOW = 65536,
    LIMIT_ITERATIONS = 1000,
    LIMIT_INSTANCES = 4096, /* of one model under `by` */
    LIMIT_ALL_PAIRS = 65,   /* instances of a model that all have verdicts on each other */
    LIMIT_COMPANY = 32,     /* others that each has verdicts on in a larger model */
    LIMIT_PUBLISHED = 256,  /* instances of a model that other nodes hear of */
    LIMIT_PANEL = 64,       /* units that a `signal` compares with each other */
    LIMIT_NAME = 255,       /* bytes in the name of a node, model, field or instance */
    LIMIT_LINE = 65536,     /* bytes in a line of input, or in an MQTT message */
    LIMIT_COLUMNS = 4096,
    LIMIT_QUOTED_LINES = 256, /* that one reading may span, with line breaks in quotes */
    LIMIT_LINE_NESTING = 32,  /* objects and arrays within a line of JSON */
};

/* Of rows that are worked out. */
enum {
    LIMIT_BY = 8,                  /* fields that together name an instance */
    LIMIT_DERIVED = 256,           /* fields with `formula` or `increase_of` */
    LIMIT_FORMULA = 1024,          /* bytes */
    LIMIT_OPERANDS = 32,           /* names in one formula */
    LIMIT_BRACKETS = 16,           /* within each other */
    LIMIT_TERMS = 64,              /* fields of one model, with those that its formulas use */
    LIMIT_ROSTER = 8192,           /* values of `by` that have counters or open periods */
    LIMIT_OPEN_PERIODS = 32768,    /* of one instance */
    LIMIT_PERIOD_BYTES = 16 << 20, /* of one model's open periods */
};

/* Of a configuration or scenario. */
enum {
    LIMIT_CONFIG_BYTES = 1 << 20,
    LIMIT_CONFIG_DEPTH = 32,
    LIMIT_CONFIG_ANCHORS = 1024,
    LIMIT_MODELS = 256,
    LIMIT_INPUTS = 256,
    LIMIT_OUTPUTS = 16,
    LIMIT_LISTED = 4096, /* peers, trusted nodes, columns, topics, or entries under `fields` */
    LIMIT_HORIZON = 1024,
};

enum {
    LIMIT_REQUEST = 65536,          /* bytes in a control request */
    LIMIT_METRICS_BYTES = 32 << 20, /* of samples that wait to be written */
    LIMIT_MISMATCHES = 256,         /* listed in `status` */
    LIMIT_SHELVED = 64,             /* models whose evidence outlasts their definition */
    LIMIT_SHELVED_BYTES = 64 << 20, /* of that evidence */
    LIMIT_FORMER_NAMES = 3,         /* of the node, whose evidence it keeps */
    LIMIT_EXPLAINED = 32,           /* instances of a model that `why` compares in full */
    LIMIT_HTTP_CLIENTS = 64,
    LIMIT_HTTP_UNSENT = 8 * 1024 * 1024, /* bytes of replies, past which requests are refused */
};

/* Of the daemon. */
enum {
    LIMIT_CLIENTS = 2048,          /* of the control socket, and of all ingest sockets together */
    LIMIT_CLIENT_BYTES = 12 << 20, /* of unread replies, and of unfinished lines and headers */
    LIMIT_EVENT_BYTES = 1 << 20,   /* that one watcher may fall behind */
    LIMIT_FILES = 8192,            /* followed, with their rotated forms */
    LIMIT_OUTPUT_BYTES = 8 << 20,  /* of rows that wait for one receiver */
    LIMIT_UNSAVED_ROWS = 1 << 20,  /* in an output file, at which the state is saved */
};

/* Readings beyond this would overflow their own fourth powers. */
#define LIMIT_MAGNITUDE 1e60

#endif

/* A node's configuration: YAML text in, checked settings out. Defaults are filled in and paths are
 * joined to the file's folder. Nothing here opens a file, so what a path names is not checked. */
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include "config/tree.h"
#include "input/settings.h"
#include "model/spec.h"
#include "result/output.h"

#define CONFIG_DEFAULT_FILE "/etc/diffestd/diffestd.yaml"
#define CONFIG_DEFAULT_STATE "/var/lib/diffestd"
#define CONFIG_DEFAULT_CONTROL "/run/diffestd/control.sock"
#define CONFIG_DEFAULT_INGEST "/run/diffestd/ingest.sock"
#define CONFIG_ZONE_FOLDER "/usr/share/zoneinfo"
/* On an ingest socket, a first line of this and a name feeds only that model. */
#define CONFIG_MODEL_LINE "#!model "

enum input_kind { INPUT_SOCKET, INPUT_FILE, INPUT_MQTT };

/* Texts are NULL when not given. */
struct mqtt_config {
    char *host;
    unsigned port;       /* by default 1883, or 8883 with TLS */
    struct names topics; /* empty only with `publish` */
    int qos;
    char *client_id; /* given: the broker keeps our session while we are away */
    char *username, *password_file;
    bool tls;
    char *ca_file;              /* NULL with TLS: the system's authorities */
    char *cert_file, *key_file; /* both or neither */
    char *publish;              /* the topic under which all that it publishes goes */
    double publish_interval;    /* seconds */
    bool home_assistant;
};

struct input_config {
    enum input_kind kind;
    char *
        path; /* the socket, the file or pattern with * for each {name}, or the broker as written */
    struct line_settings reader;
    char *unknown_zone; /* the error to give if its `timezone` has no file */
    char *group;        /* of a socket; NULL: the daemon's own */
    unsigned mode;      /* of a socket */
    bool start_at_end;  /* of a file */
    struct mqtt_config mqtt;
};

struct output_config {
    char *path;
    bool socket; /* else a file */
    enum rows_format format;
    struct names models; /* empty: all that give rows */
};

struct gossip_config {
    bool enabled;       /* false: the node works alone */
    char *listen;       /* an NNG address, or NULL */
    struct names peers; /* NNG addresses */
    char *key_file;     /* NULL only if every address is ipc:// */
    struct names trust; /* empty: everyone with the key */
    size_t horizon;
    double heartbeat; /* seconds; 0: automatic */
};

struct config {
    char *node; /* NULL: the host name */
    char *control, *state;
    double interval, save_interval; /* seconds */
    char *http_host;                /* a numeric IPv4 or IPv6 address; NULL: off */
    unsigned http_port;
    struct names http_names;     /* served besides the machine's own */
    struct input_config *inputs; /* none only for `inputs: []` */
    size_t input_count;
    struct field_settings *fields;
    size_t field_count;
    struct derived_field *derived; /* those of them that are worked out; see recipe.h */
    size_t derived_count;
    struct model_spec *models; /* none only for `models: {}`, a hub */
    size_t model_count;
    struct output_config *outputs;
    size_t output_count;
    struct names notify; /* a program and its arguments, and then NULL; empty: none */
    struct gossip_config gossip;
    struct arena arena;
    size_t sharers;
};

/* Returns NULL on error, which reads "FILE:LINE:COLUMN: cause". The result borrows nothing.
 * Text longer than LIMIT_CONFIG_BYTES is refused, so a caller reads at most one byte more. */
struct config *config_parse(const char *text, size_t length, const char *file, struct error *error);
void config_free(struct config *config);
/* Makes it last until one more config_free(). */
struct config *config_share(const struct config *config);
/* The same from a tree, whose arena owns the result. */
struct config *config_read(const struct tree *root, struct error *error);

/* Appends a file of about `most` bytes at most. */
typedef bool (*config_file_reader)(const char *path, size_t most, struct buffer *out,
                                   struct error *error);
/* Reads the rules of each input's `timezone` into the arena that holds the configuration. */
bool config_load_zones(struct config *config, config_file_reader read, struct arena *arena,
                       struct error *error);

/* The input whose settings best suit a file that is named by hand: its pattern matches the path, or
 * the path made absolute (`whole`, which may be NULL), or the file's name; or else it is the first
 * file input, or the first of any kind. NULL without inputs. Sets *alias, which the caller frees,
 * to the path as the pattern would have found it. */
const struct input_config *config_choose_input(const struct config *config, const char *path,
                                               const char *whole, char **alias);
/* The file input whose pattern matches an absolute path, or NULL. A relative pattern may match its
 * end, to which *path then moves. */
const struct input_config *config_follower_of(const struct config *config, const char **path);

/* Whether text may name a node or a model: 1 to LIMIT_NAME bytes, no `/`, no control characters. */
bool config_name_check(const char *name, struct error *error);

#endif

/* Stands in for mqtt.c in a build without libmosquitto. */
#include "mqtt/mqtt.h"

#include "base/memory.h"

#include <stdlib.h>

struct mqtt *mqtt_new(const struct config *config, struct error *error)
{
    for (size_t i = 0; i < config->input_count; i++) {
        if (config->inputs[i].kind == INPUT_MQTT) {
            error_set(error, "mqtt: this diffestd was built without libmosquitto; install "
                             "libmosquitto-dev and build it again");
            return NULL;
        }
    }
    return memory_new(1, 1); /* never looked into, but NULL would mean failure */
}

void mqtt_start(struct mqtt *mqtt, uv_loop_t *loop, struct node *node,
                struct mqtt_sessions *sessions, struct mqtt *previous)
{
    (void)mqtt, (void)loop, (void)node, (void)sessions;
    mqtt_free(previous);
}

void mqtt_free(struct mqtt *mqtt)
{
    free(mqtt);
}

void mqtt_event(struct mqtt *mqtt, const struct node_event *event)
{
    (void)mqtt, (void)event;
}

void mqtt_row(struct mqtt *mqtt, const struct output_row *row)
{
    (void)mqtt, (void)row;
}

void mqtt_report(const struct mqtt *mqtt, struct node_status *status)
{
    (void)mqtt, (void)status;
}

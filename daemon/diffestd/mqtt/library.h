/* libmosquitto is loaded when a configuration first names a broker. It brings OpenSSL, whose
 * relocated tables would otherwise cost every node half a megabyte that it cannot share. */
#ifndef DIFFESTD_MQTT_LIBRARY_H
#define DIFFESTD_MQTT_LIBRARY_H

#include "base/error.h"

#include <mosquitto.h>

#define MOSQUITTO_FUNCTIONS(EACH)                                                                  \
    EACH(connack_string)                                                                           \
    EACH(connect)                                                                                  \
    EACH(connect_with_flags_callback_set)                                                          \
    EACH(destroy)                                                                                  \
    EACH(disconnect)                                                                               \
    EACH(lib_init)                                                                                 \
    EACH(log_callback_set)                                                                         \
    EACH(loop_misc)                                                                                \
    EACH(loop_read)                                                                                \
    EACH(loop_write)                                                                               \
    EACH(message_callback_set)                                                                     \
    EACH(new)                                                                                      \
    EACH(publish)                                                                                  \
    EACH(socket)                                                                                   \
    EACH(strerror)                                                                                 \
    EACH(subscribe_callback_set)                                                                   \
    EACH(subscribe_multiple)                                                                       \
    EACH(tls_set)                                                                                  \
    EACH(topic_matches_sub)                                                                        \
    EACH(unsubscribe_callback_set)                                                                 \
    EACH(unsubscribe_multiple)                                                                     \
    EACH(userdata)                                                                                 \
    EACH(username_pw_set)                                                                          \
    EACH(validate_utf8)                                                                            \
    EACH(want_write)                                                                               \
    EACH(will_set)

/* mosquitto.publish is mosquitto_publish, once the library is loaded. */
extern struct mosquitto_functions {
#define MOSQUITTO_MEMBER(name) __typeof__(mosquitto_##name) *(name);
    MOSQUITTO_FUNCTIONS(MOSQUITTO_MEMBER)
} mosquitto;

/* Does its work only until it has succeeded. */
bool mqtt_library_load(struct error *error);

#endif

#include "mqtt/library.h"

#include <dlfcn.h>

struct mosquitto_functions mosquitto;

bool mqtt_library_load(struct error *error)
{
    static bool loaded;
    if (loaded)
        return true;
    void *library = dlopen("libmosquitto.so.1", RTLD_NOW);
#define MOSQUITTO_FIND(name) &&(mosquitto.name = dlsym(library, "mosquitto_" #name))
    loaded = library MOSQUITTO_FUNCTIONS(MOSQUITTO_FIND);
    return loaded || error_set(error, "%s; install libmosquitto1", dlerror());
}

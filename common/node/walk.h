/* Walking JSON. Both take NULL for a container that is absent. */
#ifndef NODE_WALK_H
#define NODE_WALK_H

#include <cjson/cJSON.h>

static inline cJSON *json_get(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static inline cJSON *json_first(const cJSON *container)
{
    return container ? container->child : NULL;
}

#define JSON_EACH(item, container)                                                                 \
    for (cJSON * (item) = json_first(container); (item); (item) = (item)->next)

#endif

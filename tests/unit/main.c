#include "unit.h"

#include "base/json.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

const cJSON *unit_follow(const cJSON *json, const char *path, const char *separator)
{
    char *keys = memory_text(path), *rest = keys;
    for (const char *key; json && (key = strsep(&rest, separator));)
        json = cJSON_IsArray(json) ? cJSON_GetArrayItem(json, (int)strtol(key, NULL, 10))
                                   : json_get(json, key);
    free(keys);
    return json;
}

int main(int argc, char **argv)
{
    Suite *suite = suite_create(argc > 0 ? argv[0] : "unit");
    unit_add(suite);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

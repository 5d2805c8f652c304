/* Each folder under tests/unit is one program, which defines unit_add(). */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <check.h>
#include <cjson/cJSON.h>

/* Adds the program's test cases to its suite. */
void unit_add(Suite *suite);

/* Follows the keys or indexes between the separators; NULL if one is absent. */
const cJSON *unit_follow(const cJSON *json, const char *path, const char *separator);

#endif

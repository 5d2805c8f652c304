/* Each folder under tests/unit is one program, which defines unit_add(). */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <check.h>

/* Adds the program's test cases to its suite. */
void unit_add(Suite *suite);

#endif

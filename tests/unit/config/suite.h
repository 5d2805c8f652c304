#ifndef TESTS_CONFIG_SUITE_H
#define TESTS_CONFIG_SUITE_H

#include "../unit.h"

/* A text, where its error points, and words that the error has. */
struct mistake {
    const char *text, *place, *cause;
};

void assert_mistake(const struct mistake *mistake, const char *message);

TCase *tree_tests(void);
TCase *value_tests(void);
TCase *settings_tests(void);
TCase *mistake_tests(void);

#endif

#include "suite.h"

#include <string.h>

void assert_mistake(const struct mistake *mistake, const char *message)
{
    ck_assert_msg(strstr(message, mistake->place) == message && strstr(message, mistake->cause),
                  "%.200s\ngave: %s", mistake->text, message);
}

void unit_add(Suite *suite)
{
    suite_add_tcase(suite, tree_tests());
    suite_add_tcase(suite, value_tests());
    suite_add_tcase(suite, settings_tests());
    suite_add_tcase(suite, mistake_tests());
}

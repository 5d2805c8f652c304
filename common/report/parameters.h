/* An instance's parameters as people are shown them, in `get` and on a page alike. */
#ifndef REPORT_PARAMETERS_H
#define REPORT_PARAMETERS_H

#include "report/report.h"
#include "report/sheet.h"

/* Few people can read a variance, so a covariance's elements are its standard deviations. */
size_t report_element_count(const struct parameter_result *parameter);
struct element report_element(const struct parameter_result *parameter,
                              const struct marginals *marginals, size_t index);
/* Empty if it would repeat the parameter's name. The caller frees it. */
char *report_element_label(const struct parameter_result *parameter, size_t index);

/* Fills an empty sheet with the instance's table. False if it has no estimate yet. */
bool report_parameters(struct sheet *sheet, const struct instance_result *result);

#endif

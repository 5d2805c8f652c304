/* The report of `run`. */
#ifndef SIM_RUN_PAGE_H
#define SIM_RUN_PAGE_H

#include "../console.h"
#include "workers.h"

enum status run_page_save(const char *path, const cJSON *summary, const struct exhibit *exhibit);

#endif

/* The report of `run`. */
#ifndef SIM_RUN_PAGE_H
#define SIM_RUN_PAGE_H

#include "../console.h"
#include "summary.h"
#include "workers.h"

enum status run_page_save(const char *path, const struct summary *summary,
                          const struct first_run *first_run);

#endif

/* What one node believes, in the layout and component order of the truth. */
#ifndef SIM_VIEW_H
#define SIM_VIEW_H

#include "layout.h"
#include "result/instance.h"

struct node_estimates {
    bool running;
    size_t known;                               /* the estimates that it had at the last look */
    double *estimate, *sd, *low, *high;         /* whole vectors; NAN where the node gave nothing */
    struct instance_result *result;             /* NULL for the central estimator */
    const struct parameter_result **parameters; /* per true parameter, the node's, or NULL */
};

/* All are empty, and not running. */
struct node_estimates *views_new(const struct layout *layout, size_t count);
void views_free(struct node_estimates *views, size_t count);

/* Takes over the result, which may be NULL. A mixture's numbering means nothing, so its components
 * are matched to the nearest true means. */
void view_read(struct node_estimates *view, const struct layout *layout,
               struct instance_result *result, const double *truth);

#endif

/* What the status page and a replay's report both show of units: alerts, readings and parameters.
 */
#ifndef PAGE_UNIT_H
#define PAGE_UNIT_H

#include "page/plot.h"
#include "result/alert.h"
#include "result/instance.h"
#include "trace/traces.h"

/* A few words for the kind, such as "off: high". */
const char *page_alert_word(const struct alert *alert);
/* NODE, NODE MODEL or NODE MODEL/VALUE, as an alert's message begins. The caller frees it. */
char *page_subject(struct subject subject);
/* From its raising until it cleared, or else until `end`. */
struct plot_mark page_alert_mark(const struct alert *alert, double end);

/* Appends the address of a unit's plots, fit for an attribute, or nothing if it has none. */
typedef void page_linker(const void *context, struct subject subject, struct buffer *address);

/* The subject's name, as a link if it has an address. `link` may be NULL. */
void page_link(struct buffer *page, struct subject subject, page_linker *link, const void *context);
/* An item for a list of the class "alerts". */
void page_alert(struct buffer *page, const struct alert *alert, page_linker *link,
                const void *context);
/* How many of a sorted list stand. */
size_t page_standing(const struct alert_list *list);
/* The list's standing alerts, a line each. */
void page_alerts(struct buffer *page, const struct alert_list *list, page_linker *link,
                 const void *context);
/* How many units are watched, learning and silent, as items of a list of facts. */
void page_counts(struct buffer *page, const struct alert_list *list);

/* One field of a unit over time. The band is what its model expected or, if that never said, the
 * first of `typical` and `usual` that there is. */
struct readings {
    struct subject subject;
    const struct model_spec *spec;
    size_t field;
    const struct trace *trace, *typical; /* the second may be NULL */
    double usual[3];                     /* a middle, and the band's ends; or NAN */
    const char *usual_name;
    const struct alert_list *alerts; /* of anyone */
    double from, to;
    size_t most_points;
};

void page_readings(struct buffer *page, const struct readings *readings);

/* One unit's own estimate of a parameter, among others'. */
struct estimate_row {
    const char *name, *tone, *note;
    const struct marginals *own;
};

/* Plots each of the parameter's first few elements, with the rows in order of size. */
void page_estimates(struct buffer *page, const struct parameter_result *parameter,
                    const struct estimate_row *rows, size_t count);

#endif

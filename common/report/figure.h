/* Numbers as people read them. A value that is not finite is shown as "-". */
#ifndef REPORT_FIGURE_H
#define REPORT_FIGURE_H

struct figure {
    char text[72];
};

/* How far an estimate may be off, for rounding: the nearer end of its interval. */
double figure_margin(double value, double low, double high);
/* Rounded where the margin has its second digit, or to four digits if there is no margin. */
struct figure figure_value(double value, double margin);
/* "LOW to HIGH", rounded likewise. */
struct figure figure_interval(double low, double high, double margin);
struct figure figure_count(double count);      /* 12,345 */
struct figure figure_bytes(double bytes);      /* 81 kB */
struct figure figure_duration(double seconds); /* 3h 20m */
struct figure figure_rough(double value);      /* 0.076, 2.3 or 1234 */
struct figure figure_date(double time);        /* 2020-06-11 08:00, in UTC, from Unix time */

#endif

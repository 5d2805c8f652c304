/* What the parts of the screen need of each other. */
#ifndef MODEL_WILD_INTERNAL_H
#define MODEL_WILD_INTERNAL_H

#include "model/wild/screen.h"

enum { EARLY_ROWS = 16, OPENING_ROWS = 64 };
/* One value repeated is absurd beyond this many times the ordinary magnitude. */
#define MOST_LOAD 3e4

/* screen.c */

/* Of the rows taken, less any on trial. */
void screen_gauge(const struct screen *screen, struct gauge *gauge);
/* Adds a wild row, with this number in the stream, to the pile of its kind. */
struct pile *screen_file(struct screen *screen, const struct gauge *gauge, const double *row,
                         uint64_t number);
void screen_add(struct screen *screen, struct pile *pile, const double *row, uint64_t number);
struct pile *screen_new_pile(struct screen *screen, size_t column);
/* Takes a pile off the list, and leaves it to the caller. */
void screen_unlist(struct screen *screen, const struct pile *pile);
void screen_end_trial(struct screen *screen, bool undo);
void screen_reconsider(struct screen *screen);
void screen_feed(struct screen *screen, const double *rows, size_t count);

/* early.c */

/* How many rows are taken on trust. */
size_t early_rows(const struct screen *screen);
void early_pass(struct screen *screen, const double *row);
/* If all the rows taken are one absurd value as this pile sees them, the two change places. */
bool early_replace_code(struct screen *screen, struct pile *pile);
void early_second_look(struct screen *screen);

#endif

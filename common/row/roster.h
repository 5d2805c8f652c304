/* What the row path remembers of each unit, by its name and within LIMIT_ROSTER. With its first
 * three members set and the rest zero, a roster is empty. */
#ifndef ROW_ROSTER_H
#define ROW_ROSTER_H

#include "row/doorkeeper.h"
#include "row/row.h"

/* The start of each record. */
struct roster_entry {
    char *name;
    double heard;     /* on the node's clock */
    size_t sightings; /* up to SIGHTINGS_PROVEN */
};

struct roster {
    size_t record_size;
    void (*release)(void *context, void *record); /* just before it is freed; may be NULL */
    void *context;
    void **records; /* `names.count` of them, oldest first */
    struct lookup names;
    struct doorkeeper doorkeeper;
    double now; /* when that last looked at the records */
};

/* Finds the unit's record, or makes one of zeros. In a full roster it may take the place of
 * another. Returns NULL and sets `refusal` if the unit can have none. */
void *roster_visit(struct roster *roster, struct span name, double now,
                   const struct refusal **refusal);
/* Forgets one unit, or with NULL all of them. */
void roster_forget(struct roster *roster, const char *name);
/* Saves or loads the names, each followed by whatever `archive_record` does. */
void roster_archive(struct roster *roster, struct archive *archive, double now,
                    void (*archive_record)(void *context, void *record, struct archive *archive));

#endif

#include "check_state.h"

#include "node/node.h"
#include "state/store.h"
#include "system/disk.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

void check_state(const struct config *config)
{
    char *file = store_file(&(struct state_folder){.path = (char *)config->state}, SLOT_NEWEST);
    struct disk_reader reader;
    struct error error;
    if (disk_open(&reader, file)) {
        struct node *node = node_new(&(struct node_setup){.config = config}, 0);
        node_read(node, &reader.archive, NULL, 0, &error);
        for (size_t i = 0; node_afresh(node, i); i++)
            printf("model %s has a new definition, and will start afresh\n", node_afresh(node, i));
        node_free(node);
    }
    if (!disk_close(&reader, &error) && errno != ENOENT && errno != ENOTDIR)
        printf("cannot tell which models would keep their evidence: %s\n", error.text);
    free(file);
}

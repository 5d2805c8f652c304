/* Saved state. Each input gets a right checksum, or nothing behind it would ever be read. */
#include "every_model_node.h"

#include "node/snapshot.h"

#include <sodium.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void use(struct node *node)
{
    static const char *const requests[] = {"{\"command\":\"get\"}", "{\"command\":\"status\"}"};
    every_model_feed(node, 4);
    node_tick(node, 1);
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
        require_answer(node, requests[i], strlen(requests[i]));
    struct buffer saved = {0};
    node_save(node, NULL, &saved);
    buffer_free(&saved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer snapshot = {0}, extra = {0};
    buffer_append(&snapshot, data, size > SNAPSHOT_CHECKSUM ? size - SNAPSHOT_CHECKSUM : 0);
    unsigned char sum[SNAPSHOT_CHECKSUM];
    crypto_generichash(sum, sizeof sum, data, snapshot.length, NULL, 0);
    buffer_append(&snapshot, sum, sizeof sum);

    struct node *node = every_model_node();
    struct error error;
    enum restore result = node_restore(node, snapshot.data, snapshot.length, &extra, 0, &error);
    if (result == RESTORE_DONE || result == RESTORE_PARTIAL)
        use(node);
    else
        require(node_revision(node) == 0);
    node_free(node);
    buffer_free(&snapshot);
    buffer_free(&extra);
    return 0;
}

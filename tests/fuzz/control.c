/* Control requests, one on each line. */
#include "every_model_node.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct node *node;
    if (!node) {
        node = every_model_node();
        every_model_feed(node, 40);
    }
    uint64_t revision = node_revision(node);
    for (const char *line = (const char *)data; size;) {
        const char *newline = memchr(line, '\n', size);
        size_t length = newline ? (size_t)(newline - line) + 1 : size;
        require_answer(node, line, length);
        line += length;
        size -= length;
    }
    /* Building a node takes far longer than a request, so only one that was reset is replaced. */
    if (node_revision(node) != revision) {
        node_tick(node, 2);
        node_free(node);
        node = NULL;
    }
    return 0;
}

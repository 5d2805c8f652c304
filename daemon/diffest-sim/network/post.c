#include "post.h"

#include "base/memory.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct packet *packet_new(const void *bytes, size_t length)
{
    struct packet *packet = memory_resize(NULL, 1, sizeof *packet + length);
    packet->references = 1;
    packet->length = length;
    memcpy(packet->bytes, bytes, length);
    return packet;
}

void packet_release(struct packet *packet)
{
    if (--packet->references == 0)
        free(packet);
}

static bool earlier(const struct delivery *a, const struct delivery *b)
{
    return a->arrival < b->arrival || (a->arrival == b->arrival && a->order < b->order);
}

void post_send(struct post *post, struct packet *packet, size_t to, double arrival)
{
    post->heap = memory_grow(post->heap, post->count, &post->capacity, sizeof *post->heap);
    packet->references++;
    struct delivery delivery = {arrival, post->sent++, to, packet};
    size_t at = post->count++;
    for (; at > 0 && earlier(&delivery, &post->heap[(at - 1) / 2]); at = (at - 1) / 2)
        post->heap[at] = post->heap[(at - 1) / 2];
    post->heap[at] = delivery;
}

double post_next_arrival(const struct post *post)
{
    return post->count ? post->heap[0].arrival : INFINITY;
}

struct delivery post_take(struct post *post)
{
    struct delivery first = post->heap[0], last = post->heap[--post->count];
    size_t at = 0;
    for (size_t child = 1; child < post->count; at = child, child = 2 * child + 1) {
        if (child + 1 < post->count && earlier(&post->heap[child + 1], &post->heap[child]))
            child++;
        if (!earlier(&post->heap[child], &last))
            break;
        post->heap[at] = post->heap[child];
    }
    post->heap[at] = last;
    return first;
}

void post_free(struct post *post)
{
    for (size_t i = 0; i < post->count; i++)
        packet_release(post->heap[i].packet);
    free(post->heap);
}

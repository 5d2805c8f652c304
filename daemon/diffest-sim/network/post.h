/* Packets in flight, in order of arrival and then of sending. */
#ifndef SIM_POST_H
#define SIM_POST_H

#include <stddef.h>
#include <stdint.h>

/* One copy serves all its deliveries. */
struct packet {
    size_t references, length;
    unsigned char bytes[];
};

struct delivery {
    double arrival;
    uint64_t order;
    size_t to;
    struct packet *packet;
};

/* All zeros is empty. */
struct post {
    struct delivery *heap;
    size_t count, capacity;
    uint64_t sent;
};

struct packet *packet_new(const void *bytes, size_t length);
void packet_release(struct packet *packet);

/* Takes its own reference. */
void post_send(struct post *post, struct packet *packet, size_t to, double arrival);
/* INFINITY when empty. */
double post_next_arrival(const struct post *post);
/* The caller releases the packet. */
struct delivery post_take(struct post *post);
void post_free(struct post *post);

#endif

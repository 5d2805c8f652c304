#include "input/nearest.h"

#include "base/suggest.h"

void nearest_offer(struct nearest *nearest, struct span name)
{
    struct near_name offered;
    if (!span_show(offered.text, sizeof offered.text, name))
        return;
    /* Loggers add units and serial numbers to a name, and shorten it. */
    bool within = strcasestr(offered.text, nearest->wanted) ||
                  (name.length >= 3 && strcasestr(nearest->wanted, offered.text));
    offered.distance =
        suggest_distance(nearest->wanted, offered.text) + (within ? 0 : NEAREST_SHOWN);
    size_t place = 0;
    for (; place < nearest->count && nearest->names[place].distance <= offered.distance; place++)
        if (strcmp(nearest->names[place].text, offered.text) == 0)
            return;
    if (place == NEAREST_COUNT)
        return;
    nearest->count += nearest->count < NEAREST_COUNT;
    memmove(&nearest->names[place + 1], &nearest->names[place],
            (nearest->count - place - 1) * sizeof offered);
    nearest->names[place] = offered;
}

void nearest_show(const struct nearest *nearest, struct buffer *out)
{
    for (size_t i = 0; i < nearest->count; i++)
        buffer_format(out, "%s\"%s\"", i ? ", " : "; nearest: ", nearest->names[i].text);
}

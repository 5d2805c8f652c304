#include "input/settings.h"

#include "base/memory.h"
#include "input/zone.h"

/* The members that point to text. */
struct pointers {
    char **texts[7];
    struct names *lists[3];
};

static struct pointers pointers_of(struct line_settings *settings)
{
    return (struct pointers){{&settings->encoding, &settings->time_format, &settings->timezone,
                              &settings->narrow_field, &settings->narrow_value, &settings->wide_by,
                              &settings->wide_field},
                             {&settings->columns, &settings->time, &settings->sources}};
}

struct line_settings line_settings_copy(const struct line_settings *settings, struct arena *arena)
{
    struct line_settings copy = *settings;
    struct pointers own = pointers_of(&copy);
    for (size_t i = 0; i < COUNT_OF(own.texts); i++)
        if (*own.texts[i])
            *own.texts[i] = arena_text(arena, *own.texts[i]);
    for (size_t i = 0; i < COUNT_OF(own.lists); i++) {
        struct names *list = own.lists[i], original = *list;
        list->items = list->count ? arena_new(arena, list->count, sizeof *list->items) : NULL;
        for (size_t j = 0; j < list->count; j++)
            list->items[j] = arena_text(arena, original.items[j]);
    }
    if (copy.zone)
        copy.zone = arena_keep(arena, zone_copy(copy.zone));
    return copy;
}

void line_settings_fingerprint(const struct line_settings *settings, struct buffer *out)
{
    struct line_settings borrowed = *settings;
    struct pointers own = pointers_of(&borrowed);
    buffer_format(out, "%d %d %a\n", (int)settings->format, (int)settings->decimal,
                  settings->repeats);
    for (size_t i = 0; i < COUNT_OF(own.texts); i++)
        buffer_format(out, "%s\n", *own.texts[i] ? *own.texts[i] : "");
    for (size_t i = 0; i < COUNT_OF(own.lists); i++) {
        for (size_t j = 0; j < own.lists[i]->count; j++)
            buffer_format(out, "%s\t", own.lists[i]->items[j]);
        buffer_text(out, "\n");
    }
}

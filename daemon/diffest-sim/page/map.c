#include "map.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 300, HEIGHT = 240, MARGIN = 26, TOP = 52, MOST_LINKS = 4000, MOST_LABELLED = 40 };

/* Opens an <svg> that also stands alone as a file. */
static void begin_drawing(struct buffer *page, const char *title)
{
    buffer_format(page,
                  "\n<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" role=\"img\" "
                  "font-family=\"system-ui,sans-serif\" font-size=\"12\" fill=\"#52606d\">",
                  WIDTH, HEIGHT);
    page_element(page, "title", "%s", title);
    buffer_text(page, "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>");
    page_element(page,
                 "text x=\"14\" y=\"24\" font-size=\"14\" font-weight=\"600\" fill=\"#1f2933\"",
                 "%s", title);
}

static void draw_label(struct buffer *page, double x, double y, const char *text)
{
    char tag[96];
    snprintf(tag, sizeof tag, "text x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\"", x, y);
    page_element(page, tag, "%s", text);
}

static struct point place(const struct map *map, size_t node)
{
    return (struct point){MARGIN + map->places[node].x * (WIDTH - 2 * MARGIN),
                          TOP + map->places[node].y * (HEIGHT - TOP - MARGIN)};
}

/* Of two that hear each other, the worse verdict shows. */
static void draw_link(struct buffer *page, const struct map *map, size_t speaker, size_t listener,
                      double radius)
{
    bool mutual = topology_hears(map->topology, speaker, listener);
    if (mutual && listener < speaker)
        return;
    enum bond bond = map->bond(map->context, listener, speaker);
    enum bond back = mutual ? map->bond(map->context, speaker, listener) : bond;
    bond = back > bond ? back : bond;
    const char *colour = bond == BOND_WRONG   ? "#d7191c"
                         : bond == BOND_APART ? "#dde3e9"
                                              : map->colours[listener];
    struct point a = place(map, speaker), b = place(map, listener);
    buffer_format(page, "<path d=\"M%.1f %.1fL%.1f %.1f", a.x, a.y, b.x, b.y);
    double angle = atan2(a.y - b.y, a.x - b.x);
    for (int side = -1; !mutual && side <= 1; side += 2)
        buffer_format(page, "M%.1f %.1fl%.1f %.1f", b.x + radius * cos(angle),
                      b.y + radius * sin(angle), 7 * cos(angle + 0.45 * side),
                      7 * sin(angle + 0.45 * side));
    buffer_format(page, "\" stroke=\"%s\" stroke-width=\"%.1f\"%s/>", colour,
                  fmax(radius / (bond == BOND_APART ? 9 : 5), 0.6),
                  bond == BOND_MISSED ? " stroke-dasharray=\"2 4\"" : "");
}

static void draw_node(struct buffer *page, const struct map *map, size_t node, double radius)
{
    struct point at = place(map, node);
    const char *name = map->names->items[node];
    buffer_format(page, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" fill=\"%s\">", at.x, at.y,
                  radius, map->colours[node]);
    page_element(page, "title", "%s", name);
    buffer_text(page, "</circle>");
    if (map->topology->count > MOST_LABELLED)
        return;
    bool inside = strlen(name) <= 2;
    buffer_text(page, inside ? "<g font-size=\"10\" fill=\"#fff\" font-weight=\"600\">"
                             : "<g font-size=\"9\" stroke=\"#fff\" stroke-width=\"2\" "
                               "paint-order=\"stroke\">");
    draw_label(page, at.x, inside ? at.y + 3.5 : at.y + radius + 9, name);
    buffer_text(page, "</g>");
}

void map_draw(struct buffer *page, const struct map *map)
{
    const struct topology *topology = map->topology;
    double radius = fmin(10, fmax(1.8, 48 / sqrt((double)topology->count)));
    if (strlen(map->names->items[0]) > 2)
        radius = fmin(radius, 6);
    begin_drawing(page, map->title);
    size_t links = 0;
    for (size_t i = 0; i < topology->count; i++)
        links += topology->listeners[i].count;
    for (size_t i = 0; links / 2 <= MOST_LINKS && i < topology->count; i++)
        for (size_t k = 0; k < topology->listeners[i].count; k++)
            draw_link(page, map, i, topology->listeners[i].nodes[k], radius);
    for (size_t i = 0; i < topology->count; i++)
        draw_node(page, map, i, radius);
    buffer_text(page, "</svg>\n");
}

const char **map_colours(const size_t *groups, size_t count)
{
    const char **colours = memory_new(count + 1, sizeof *colours);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (groups[i] != i && !colours[groups[i]])
            colours[groups[i]] = "";
    for (size_t i = 0; i < count; i++)
        colours[i] = groups[i] != i ? colours[groups[i]]
                     : colours[i]   ? page_colour(used++)
                                    : PAGE_GREY;
    return colours;
}

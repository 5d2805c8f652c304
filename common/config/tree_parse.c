/* Builds the tree from libyaml's events, not from its document loader, which takes quadratic time
 * on deep nesting and accepts duplicate keys and cycles. */
#include "base/limits.h"
#include "base/memory.h"
#include "config/tree.h"
#include "input/lookup.h"

#include <string.h>
#include <yaml.h>

/* What the tree may weigh once its aliases are expanded. */
enum { MOST_BYTES = 16 * LIMIT_CONFIG_BYTES };

struct anchor {
    const char *name;
    struct tree *tree;
};

struct parser {
    yaml_parser_t yaml;
    yaml_event_t event; /* the next one to handle */
    const char *text, *file;
    size_t length, bytes;
    struct anchor anchors[LIMIT_CONFIG_ANCHORS];
    size_t anchor_count;
    struct arena *nodes, *values;
    struct error *error;
};

static struct tree_place place_of(const struct parser *parser, yaml_mark_t mark)
{
    return (struct tree_place){parser->file, (unsigned)mark.line + 1, (unsigned)mark.column + 1};
}

/* Sets the error at the current event, and returns NULL. */
static __attribute__((format(printf, 2, 3))) struct tree *fail_here(struct parser *parser,
                                                                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->error->text, sizeof parser->error->text, format, arguments);
    va_end(arguments);
    tree_locate(place_of(parser, parser->event.start_mark), parser->error);
    return NULL;
}

static bool fail_encoding(struct parser *parser)
{
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < parser->yaml.problem_offset && i < parser->length; i++) {
        mark.line += parser->text[i] == '\n';
        mark.column = parser->text[i] == '\n' ? 0 : mark.column + 1;
    }
    error_set(parser->error, "%s; save the file as plain UTF-8 text", parser->yaml.problem);
    return tree_locate(place_of(parser, mark), parser->error);
}

static bool indented_with_tab(const struct parser *parser, size_t line)
{
    size_t at = 0;
    for (; at < parser->length && line; at++)
        line -= parser->text[at] == '\n';
    while (at < parser->length && parser->text[at] == ' ')
        at++;
    return at < parser->length && parser->text[at] == '\t';
}

static bool fail_syntax(struct parser *parser)
{
    const yaml_parser_t *yaml = &parser->yaml;
    if (yaml->error == YAML_MEMORY_ERROR)
        return error_set(parser->error, "%s: out of memory", parser->file);
    if (yaml->error == YAML_READER_ERROR)
        return fail_encoding(parser);
    if (indented_with_tab(parser, yaml->problem_mark.line))
        error_set(parser->error, "a tab indents this line; YAML takes only spaces");
    else if (yaml->context &&
             (strstr(yaml->context, "next token") || strstr(yaml->context, "alias")))
        error_set(parser->error,
                  "text that starts with *, %%, @ or ` needs quotes; a ``` line is not YAML");
    else if (yaml->context && strstr(yaml->context, "flow"))
        error_set(
            parser->error,
            "%s; close the bracket that starts on line %zu, and quote text within it that has "
            "braces, brackets or commas",
            yaml->problem, yaml->context_mark.line + 1);
    else if (yaml->context)
        error_set(parser->error, "%s (%s that starts on line %zu)", yaml->problem, yaml->context,
                  yaml->context_mark.line + 1);
    else
        error_set(parser->error, "%s; check the indentation, and quote text that has \": \" in it",
                  yaml->problem);
    return tree_locate(place_of(parser, yaml->problem_mark), parser->error);
}

static bool advance(struct parser *parser)
{
    yaml_event_delete(&parser->event);
    return yaml_parser_parse(&parser->yaml, &parser->event) || fail_syntax(parser);
}

static struct tree *tree_new(struct parser *parser, const char *text, unsigned depth)
{
    parser->bytes += sizeof(struct tree) + strlen(text);
    if (depth > LIMIT_CONFIG_DEPTH)
        return fail_here(parser, "nested more than %d deep", LIMIT_CONFIG_DEPTH);
    if (parser->bytes > MOST_BYTES)
        return fail_here(parser, "too many values: they take over %d MB with aliases expanded",
                         MOST_BYTES >> 20);
    struct tree *tree = arena_new(parser->nodes, 1, sizeof *tree);
    tree->text = arena_text(parser->nodes, text);
    tree->arena = parser->values;
    tree->place = place_of(parser, parser->event.start_mark);
    return tree;
}

static void append(struct parser *parser, struct tree *parent, struct tree *item)
{
    parent->items = arena_grow(parser->nodes, parent->items, parent->count, sizeof(struct tree *));
    parent->items[parent->count++] = item;
}

static struct tree *copy(struct parser *parser, const struct tree *original, unsigned depth)
{
    struct tree *tree = tree_new(parser, original->text, depth);
    if (!tree)
        return NULL;
    tree->kind = original->kind;
    tree->quoted = original->quoted;
    tree->place = original->place;
    if (original->key) {
        parser->bytes += strlen(original->key);
        tree->key = original->key;
        tree->key_place = original->key_place;
    }
    for (size_t i = 0; i < original->count; i++) {
        struct tree *item = copy(parser, original->items[i], depth + 1);
        if (!item)
            return NULL;
        append(parser, tree, item);
    }
    return tree;
}

/* An anchor counts only once its value is complete, so an alias cannot form a cycle. */
static bool remember(struct parser *parser, const char *name, const struct tree *tree)
{
    if (parser->anchor_count == LIMIT_CONFIG_ANCHORS)
        return tree_fail(tree, parser->error, "more than %d anchors", LIMIT_CONFIG_ANCHORS);
    struct tree *kept = copy(parser, tree, 1);
    if (kept)
        parser->anchors[parser->anchor_count++] = (struct anchor){name, kept};
    return kept != NULL;
}

static struct tree *read_alias(struct parser *parser, unsigned depth)
{
    const char *name = (const char *)parser->event.data.alias.anchor;
    for (size_t i = parser->anchor_count; i-- > 0;)
        if (strcmp(parser->anchors[i].name, name) == 0)
            return copy(parser, parser->anchors[i].tree, depth);
    return fail_here(parser, "the alias *%.80s comes before any complete anchor of that name",
                     name);
}

/* Word processors and web pages put in characters that look like YAML's own but are plain text. */
static const char *lookalike(const char *text)
{
    static const char *const quotes[] = {"\u201c", "\u201d", "\u201e", "\u2018", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(quotes); i++)
        if (strncmp(text, quotes[i], strlen(quotes[i])) == 0)
            return "a curly quote; use \" or '";
    if (strstr(text, "\u00a0") || strstr(text, "\u200b"))
        return "a non-breaking or invisible space; use ordinary spaces";
    return NULL;
}

static struct tree *read_scalar(struct parser *parser, unsigned depth)
{
    const char *text = (const char *)parser->event.data.scalar.value;
    bool quoted = parser->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    const char *fault = quoted ? NULL : lookalike(text);
    if (strlen(text) != parser->event.data.scalar.length)
        fault = "a NUL character";
    if (fault)
        return fail_here(parser, "this text has %s", fault);
    struct tree *tree = tree_new(parser, text, depth);
    if (tree) {
        bool null = !*text || strcmp(text, "~") == 0 || strcmp(text, "null") == 0;
        tree->kind = null && !quoted ? TREE_EMPTY : TREE_SCALAR;
        tree->quoted = quoted;
    }
    return tree;
}

static struct tree *read_value(struct parser *parser, unsigned depth);

static bool read_list(struct parser *parser, struct tree *list, unsigned depth)
{
    while (parser->event.type != YAML_SEQUENCE_END_EVENT) {
        struct tree *item = read_value(parser, depth + 1);
        if (!item)
            return false;
        append(parser, list, item);
    }
    return true;
}

static bool read_entry(struct parser *parser, struct tree *map, unsigned depth)
{
    struct tree *key = read_value(parser, depth + 1);
    if (key && (key->kind == TREE_LIST || key->kind == TREE_MAP))
        return tree_fail(key, parser->error, "a key must be plain text");
    struct tree *value = key ? read_value(parser, depth + 1) : NULL;
    if (value) {
        value->key = key->text;
        value->key_place = key->place;
        append(parser, map, value);
    }
    return value != NULL;
}

/* Of the entries with one key, keeps the first. A repeat among the `written` ones is an error. */
static bool drop_repeats(struct parser *parser, struct tree *map, size_t written)
{
    struct lookup keys = {0};
    size_t kept = 0;
    bool ok = true;
    for (size_t i = 0; i < map->count; i++) {
        struct tree *item = map->items[i];
        size_t first = lookup_find(&keys, span_of(item->key));
        if (first == LOOKUP_NONE) {
            lookup_add(&keys, span_of(item->key));
            map->items[kept++] = item;
            continue;
        }
        if (ok && i < written)
            ok = tree_fail_key(item, parser->error, "\"%.80s\" is already given on line %u",
                               item->key, map->items[first]->key_place.line);
    }
    lookup_free(&keys);
    map->count = kept;
    return ok;
}

static bool take_entries(struct parser *parser, struct tree *map, struct tree *source)
{
    if (source->kind != TREE_MAP)
        return tree_fail(source, parser->error, "only mappings can be merged");
    for (size_t i = 0; i < source->count; i++)
        append(parser, map, source->items[i]);
    source->count = 0;
    return true;
}

/* `<<: *common` adds the keys that the mapping does not give itself. */
static bool merge(struct parser *parser, struct tree *map)
{
    size_t at = 0;
    while (at < map->count && strcmp(map->items[at]->key, "<<") != 0)
        at++;
    if (at == map->count)
        return true;
    struct tree *source = map->items[at];
    size_t written = --map->count;
    memmove(map->items + at, map->items + at + 1, (written - at) * sizeof(struct tree *));
    bool ok = source->kind == TREE_LIST || take_entries(parser, map, source);
    for (size_t i = 0; i < source->count && ok; i++)
        ok = take_entries(parser, map, source->items[i]);
    return ok && drop_repeats(parser, map, written);
}

static bool read_map(struct parser *parser, struct tree *map, unsigned depth)
{
    while (parser->event.type != YAML_MAPPING_END_EVENT)
        if (!read_entry(parser, map, depth))
            return false;
    return drop_repeats(parser, map, map->count) && merge(parser, map);
}

static struct tree *read_collection(struct parser *parser, unsigned depth)
{
    struct tree *tree = tree_new(parser, "", depth);
    if (!tree)
        return NULL;
    tree->kind = parser->event.type == YAML_MAPPING_START_EVENT ? TREE_MAP : TREE_LIST;
    bool ok =
        advance(parser) && (tree->kind == TREE_MAP ? read_map : read_list)(parser, tree, depth);
    return ok ? tree : NULL;
}

struct properties {
    const yaml_char_t *anchor, *tag;
};

static struct properties properties_of(const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return (struct properties){event->data.scalar.anchor, event->data.scalar.tag};
    case YAML_SEQUENCE_START_EVENT:
        return (struct properties){event->data.sequence_start.anchor,
                                   event->data.sequence_start.tag};
    case YAML_MAPPING_START_EVENT:
        return (struct properties){event->data.mapping_start.anchor, event->data.mapping_start.tag};
    default:
        return (struct properties){0};
    }
}

/* Starts on the value's first event and ends after its last. */
static struct tree *read_value(struct parser *parser, unsigned depth)
{
    struct properties properties = properties_of(&parser->event);
    /* Ignoring a tag would read `!secret name` as the text "name". */
    if (properties.tag)
        return fail_here(parser, "tags such as %.80s are not supported", properties.tag);
    char *anchor =
        properties.anchor ? arena_text(parser->nodes, (const char *)properties.anchor) : NULL;
    struct tree *tree;
    if (parser->event.type == YAML_ALIAS_EVENT)
        tree = read_alias(parser, depth);
    else if (parser->event.type == YAML_SCALAR_EVENT)
        tree = read_scalar(parser, depth);
    else
        tree = read_collection(parser, depth);
    return tree && (!anchor || remember(parser, anchor, tree)) && advance(parser) ? tree : NULL;
}

/* A stray `---` makes an empty document, which does no harm. */
static bool read_document(struct parser *parser, struct tree **root)
{
    struct tree *tree = advance(parser) ? read_value(parser, 1) : NULL;
    if (!tree)
        return false;
    if ((*root)->kind == TREE_EMPTY)
        *root = tree;
    else if (tree->kind != TREE_EMPTY)
        return tree_fail(tree, parser->error, "a second document starts here; remove the \"---\"");
    return advance(parser);
}

static struct tree *read_stream(struct parser *parser)
{
    struct tree *root = tree_new(parser, "", 1);
    bool ok = advance(parser); /* onto the start of the stream, then past it */
    ok = ok && advance(parser);
    while (ok && parser->event.type == YAML_DOCUMENT_START_EVENT)
        ok = read_document(parser, &root);
    return ok ? root : NULL;
}

struct tree *tree_parse(struct arena *nodes, struct arena *values, const char *text, size_t length,
                        const char *file, struct error *error)
{
    if (length > LIMIT_CONFIG_BYTES) {
        error_set(error, "the file is larger than the limit of %d bytes", LIMIT_CONFIG_BYTES);
        tree_locate((struct tree_place){file, 1, 1}, error);
        return NULL;
    }
    struct parser parser = {.text = text ? text : "",
                            .length = length,
                            .file = file,
                            .nodes = nodes,
                            .values = values,
                            .error = error};
    if (!yaml_parser_initialize(&parser.yaml)) {
        fail_syntax(&parser);
        return NULL;
    }
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)parser.text, length);
    struct tree *root = read_stream(&parser);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return root;
}

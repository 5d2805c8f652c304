#include "suite.h"

#include "base/buffer.h"
#include "base/limits.h"
#include "base/memory.h"
#include "config/tree.h"

#include <string.h>

static struct arena arena;

static struct tree *parse(const char *text)
{
    struct error error = {""};
    struct tree *tree = tree_parse(&arena, &arena, text, strlen(text), "f", &error);
    ck_assert_msg(tree, "%s", error.text);
    return tree;
}

static void assert_refused(const struct mistake *mistake)
{
    struct error error;
    ck_assert_ptr_null(
        tree_parse(&arena, &arena, mistake->text, strlen(mistake->text), "f", &error));
    assert_mistake(mistake, error.text);
}

START_TEST(values_remember_their_place)
{
    struct tree *tree = parse("# note\na:\n  b: [1, '2']\n  c:\n");
    const struct tree *b = tree_get(tree_get(tree, "a"), "b");
    ck_assert_uint_eq(b->key_place.line, 3);
    ck_assert_uint_eq(b->key_place.column, 3);
    ck_assert_uint_eq(b->count, 2);
    ck_assert_uint_eq(b->items[1]->place.column, 10);
    ck_assert_str_eq(b->items[1]->text, "2");
    ck_assert_int_eq(tree_get(tree_get(tree, "a"), "c")->kind, TREE_EMPTY);
    ck_assert_ptr_null(tree_get(b, "1"));
    arena_free(&arena);
}
END_TEST

START_TEST(a_merge_yields_to_own_keys_and_to_earlier_sources)
{
    struct tree *tree = parse("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}");
    const struct tree *c = tree_get(tree, "c");
    ck_assert_uint_eq(c->count, 3);
    ck_assert_str_eq(tree_get(c, "x")->text, "3");
    ck_assert_str_eq(tree_get(c, "y")->text, "1");
    ck_assert_str_eq(tree_get(c, "z")->text, "2");
    arena_free(&arena);
}
END_TEST

static const char *const savings[] = {"\xef\xbb\xbf"
                                      "a: 1\r\n",
                                      "---\na: 1\n---\n", "---\n---\na: 1  \n...\n", "{\"a\": 1}"};

START_TEST(the_way_a_file_was_saved_does_not_matter)
{
    struct tree *tree = parse(savings[_i]);
    ck_assert_str_eq(tree_get(tree, "a")->text, "1");
    arena_free(&arena);
}
END_TEST

static const struct mistake mistakes[] = {
    {"a: 1\nb: 2\na: 3", "f:3:1:", "already given on line 1"},
    {"a:\n\tb: 1", "f:2:1:", "tab"},
    {"a: [1, 2\nb: 3", "f:2:2:", "starts on line 1"},
    {"a: 1\n b: 2", "f:2:3:", "indentation"},
    {"a: %d.%m.%Y", "f:1:4:", "needs quotes"},
    {"a: *.csv", "f:1:5:", "needs quotes"},
    {"a: &a [*a]", "f:1:8:", "alias"},
    {"a: !secret word", "f:1:4:", "tags"},
    {"a: 1\n---\nb: 2", "f:3:1:", "second document"},
    {"a: 1\n# 5 \xb0"
     "C",
     "f:2:5:", "UTF-8"},
    {"a: \u201cx\u201d", "f:1:4:", "curly quote"},
    {"a:\n\u00a0\u00a0b: 1", "f:2:1:", "non-breaking"},
    {"a: \"x\\0y\"", "f:1:4:", "NUL"},
    {"[a]: 1", "f:1:1:", "key must be plain"},
    {"a: {<<: 1}", "f:1:9:", "merged"},
    {"\"\\e[2J\": 1\n\"\\e[2J\": 2", "f:2:1:", "\"?[2J\""},
};

START_TEST(a_mistake_names_its_place_and_cause)
{
    assert_refused(&mistakes[_i]);
}
END_TEST

START_TEST(size_depth_and_aliases_are_bounded)
{
    struct buffer text = {0};
    while (text.length < LIMIT_CONFIG_BYTES)
        buffer_text(&text, "[[[[[[[[");
    assert_refused(&(struct mistake){text.data, "f:1:33:", "nested more than 32"});
    buffer_text(&text, "[");
    assert_refused(&(struct mistake){text.data, "f:1:1:", "larger than"});

    buffer_clear(&text);
    buffer_text(&text, "a0: &a0 x\n");
    for (int i = 0; i < 20; i++)
        buffer_format(&text, "a%d: &a%d [*a%d, *a%d, *a%d, *a%d]\n", i + 1, i + 1, i, i, i, i);
    assert_refused(&(struct mistake){text.data, "f:", "too many values"});

    buffer_clear(&text);
    for (int i = 0; i <= LIMIT_CONFIG_ANCHORS; i++)
        buffer_format(&text, "- &a%d x\n", i);
    assert_refused(&(struct mistake){text.data, "f:1025:", "anchors"});
    buffer_free(&text);
}
END_TEST

TCase *tree_tests(void)
{
    TCase *tests = tcase_create("tree");
    tcase_add_test(tests, values_remember_their_place);
    tcase_add_test(tests, a_merge_yields_to_own_keys_and_to_earlier_sources);
    tcase_add_loop_test(tests, the_way_a_file_was_saved_does_not_matter, 0, COUNT_OF(savings));
    tcase_add_loop_test(tests, a_mistake_names_its_place_and_cause, 0, COUNT_OF(mistakes));
    tcase_add_test(tests, size_depth_and_aliases_are_bounded);
    return tests;
}

/* A short, seeded run of one fuzz target, for compilers without libFuzzer.
 *
 *   TARGET RUNS FILE...
 *
 * Gives the target each file, then RUNS mutations of them. The same arguments give the same inputs.
 * The input under test is kept in TARGET.input, which is removed if the run ends well. */
#include "base/buffer.h"
#include "base/memory.h"
#include "base/random.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MOST_EDITS = 4, LONGEST_SPAN = 64 };

static const char *const tokens[] = {
    "\n", "\r\n", "\"", ",",   ";", "\t", " ",     ":",      "=",      "\\",   "{",
    "}",  "[",    "]",  "-",   "0", "-1", "1e999", "1e-320", "1e59",   "null", "4294967296",
    "&a", "*a",   ".",  "nan", "#", "{}", "[]",    "\xff",   "\\u0000"};

static struct buffer read_seed(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        err(EXIT_FAILURE, "%s", path);
    struct buffer seed = {0};
    size_t length;
    do {
        length = fread(buffer_reserve(&seed, BUFSIZ), 1, BUFSIZ, file);
        seed.length += length;
    } while (length > 0);
    fclose(file);
    return seed;
}

static size_t pick_span(struct random *random, size_t available)
{
    return random_below(random, (available < LONGEST_SPAN ? available : LONGEST_SPAN) + 1);
}

/* Replaces a random span of the input, perhaps empty, with a byte, a token or a donor's span. */
static void mutate(struct buffer *input, const struct buffer *donor, struct random *random)
{
    size_t start = random_below(random, input->length + 1);
    size_t left = input->length - start, removed = left > 0;
    struct buffer out = {0};
    buffer_append(&out, input->data, start);
    switch (random_below(random, 6)) {
    case 0:
        buffer_append(&out, &(unsigned char){random_bits(random)}, 1);
        break;
    case 1:
        buffer_append(&out, &(char){(char)('0' + random_below(random, 10))}, 1);
        break;
    case 2:
        buffer_text(&out, tokens[random_below(random, COUNT_OF(tokens))]);
        removed = random_below(random, removed + 1);
        break;
    case 3: {
        size_t from = random_below(random, donor->length + 1);
        buffer_append(&out, donor->data + from, pick_span(random, donor->length - from));
        removed = 0;
        break;
    }
    case 4:
        removed = pick_span(random, left);
        break;
    default:
        removed = random_below(random, 4) ? removed : left;
    }
    buffer_append(&out, input->data + start + removed, left - removed);
    buffer_free(input);
    *input = out;
}

static void run(const struct buffer *input, int record)
{
    if (pwrite(record, input->data, input->length, 0) < 0 ||
        ftruncate(record, (off_t)input->length) < 0)
        err(EXIT_FAILURE, "cannot keep the input");
    /* An exact copy, so that a sanitizer sees a read past the end. */
    uint8_t *copy = memory_copy(input->data, input->length, 1);
    LLVMFuzzerTestOneInput(copy, input->length);
    free(copy);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "give a number of runs and at least one seed file");
    char *record_path = memory_format("%s.input", argv[0]);
    int record = open(record_path, O_WRONLY | O_CREAT, 0666);
    if (record < 0)
        err(EXIT_FAILURE, "%s", record_path);

    size_t count = (size_t)argc - 2;
    struct buffer *seeds = memory_new(count, sizeof *seeds);
    for (size_t i = 0; i < count; i++) {
        seeds[i] = read_seed(argv[i + 2]);
        run(&seeds[i], record);
    }

    struct random random = {1};
    for (long runs = strtol(argv[1], NULL, 10); runs > 0; runs--) {
        const struct buffer *seed = &seeds[random_below(&random, count)];
        struct buffer input = {0};
        buffer_append(&input, seed->data, seed->length);
        for (size_t edits = 1 + random_below(&random, MOST_EDITS); edits > 0; edits--)
            mutate(&input, &seeds[random_below(&random, count)], &random);
        run(&input, record);
        buffer_free(&input);
    }

    for (size_t i = 0; i < count; i++)
        buffer_free(&seeds[i]);
    free(seeds);
    close(record);
    unlink(record_path);
    free(record_path);
    return EXIT_SUCCESS;
}

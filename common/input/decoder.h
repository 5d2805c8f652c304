/* Bytes in another encoding, in any pieces, to UTF-8. */
#ifndef INPUT_DECODER_H
#define INPUT_DECODER_H

#include "base/archive.h"
#include "input/span.h"

/* Stands in the output for bytes that the encoding lacks. UTF-8 never has it. */
#define DECODER_INVALID '\xff'

struct decoder;

/* NULL if iconv does not know the encoding. */
struct decoder *decoder_new(const char *encoding);
void decoder_free(struct decoder *decoder);
/* Takes some of the input and returns it decoded, until the next call. With the end of the `last`
 * input it starts afresh. */
struct span decoder_take(struct decoder *decoder, struct span *input, bool last);
/* A NULL decoder saves as a fresh one, and loads nothing. */
void decoder_archive(struct decoder *decoder, struct archive *archive);

#endif

#include "gossip/keys.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct keys keys;
    struct error error;
    if (keys_parse(&keys, (const char *)data, size, &error) &&
        (keys.count == 0 || keys.count > KEYS_MOST))
        abort();
    return 0;
}

/* Any text gives a configuration, or a printable error that names its place. */
#include "config/config.h"
#include "base/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {""};
    struct config *config = config_parse((const char *)data, size, "etc/f.yaml", &error);
    if (!config &&
        (strstr(error.text, "etc/f.yaml:") != error.text || !text_is_printable(error.text)))
        abort();
    config_free(config);
    return 0;
}

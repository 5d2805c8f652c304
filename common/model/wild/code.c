#include "model/wild/code.h"

#include "base/memory.h"

#include <math.h>

/* 85 is what the commonest thermometer, the DS18B20, reads after a loss of power. */
static const double SHORT[] = {85, 99, 99.9, 127, 128, 255, 999, 999.9, 1023, 2047, 4095};
/* Displays show eights, Campbell's loggers write 6999 and 7999, and the rest fill a register. */
static const double LONG[] = {
    6999,      7999,    8888,    88888,   9999,     99999,      999999,     9999999,   99999999,
    999999999, 8191,    16383,   32767,   32768,    65534,      65535,      65536,     131071,
    262143,    1048575, 8388607, 8388608, 16777215, 2147483647, 2147483648, 4294967295};
/* Registers hold up to three decimals. */
static const double DIVISORS[] = {1, 10, 100, 1000};

/* A value may have passed through single precision. The first code is the least. */
static bool listed(double value, const double *codes, size_t count, double divisor)
{
    if (value * divisor < codes[0] - 1)
        return false;
    for (size_t i = 0; i < count; i++)
        if (value == codes[i] / divisor || value == (double)(float)(codes[i] / divisor))
            return true;
    return false;
}

bool code_like(double value, bool idle)
{
    for (size_t i = 0; i < COUNT_OF(DIVISORS); i++)
        if (listed(fabs(value), LONG, COUNT_OF(LONG), DIVISORS[i]))
            return true;
    return (value < 0 || !idle) && listed(fabs(value), SHORT, COUNT_OF(SHORT), 1);
}

#include "base/work.h"

__attribute__((weak)) bool work_yields(void)
{
    return false;
}

__attribute__((weak)) void work_pause(const void *subject)
{
    (void)subject;
}

__attribute__((weak)) bool work_paused(void)
{
    return false;
}

__attribute__((weak)) bool work_holds(const void *subject)
{
    (void)subject;
    return false;
}

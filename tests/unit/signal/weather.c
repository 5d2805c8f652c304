#include "weather.h"

#include <math.h>

void weather_start(struct weather *weather, uint64_t seed)
{
    weather->random.state = seed;
    weather->panel = panel_new(3600);
    for (size_t i = 0; i < weather->count; i++) {
        weather->gains[i] = 1;
        panel_start_unit(weather->panel, i);
    }
}

static void wander(double *value, double persistence, struct random *random)
{
    *value = persistence * *value + sqrt(1 - persistence * persistence) * random_normal(random);
}

void weather_draw(struct weather *weather)
{
    double sun = -cos(2 * M_PI * ++weather->hour / 24);
    for (size_t c = 0; c < 2; c++)
        wander(&weather->climate[c], 0.97, &weather->random);
    for (size_t i = 0; i < weather->count; i++) {
        wander(&weather->own[i], weather->persistence, &weather->random);
        double climate = weather->swing * weather->climate[weather->climates > 1 ? i % 2 : 0];
        double own = weather->noise * weather->own[i];
        weather->truth[i] = weather->solar
                                ? 1000 * fmax(sun + 0.2, 0) * exp(climate + own)
                                : 20 + (double)(i % 3) + climate + weather->daily * sun + own;
        weather->readings[i] = weather->gains[i] * weather->truth[i] + weather->faults[i];
    }
}

void weather_run(struct weather *weather, size_t hours)
{
    while (hours--) {
        bool sound[LIMIT_PANEL];
        size_t count = weather->count;
        for (size_t i = 0; i < count; i++)
            sound[i] = panel_chart(weather->panel, i)->state == CHART_SOUND;
        weather_draw(weather);
        panel_step(weather->panel, weather->hour, weather->readings);
        for (size_t i = 0; i < count; i++)
            weather->raised[i] += sound[i] && panel_chart(weather->panel, i)->state != CHART_SOUND;
    }
}

size_t weather_until(struct weather *weather, size_t unit, enum chart_state state, size_t most)
{
    size_t hours = 0;
    for (; hours < most && panel_chart(weather->panel, unit)->state != state; hours++)
        weather_run(weather, 1);
    return hours;
}

size_t weather_raised(const struct weather *weather)
{
    size_t sum = 0;
    for (size_t i = 0; i < weather->count; i++)
        sum += weather->raised[i];
    return sum;
}

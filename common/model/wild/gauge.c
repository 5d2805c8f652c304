#include "model/wild/gauge.h"

#include "math/vector.h"
#include "model/type.h"
#include "model/wild/code.h"

#include <math.h>

/* In sd. Normal noise never reaches the tail, and the sieve stops short of it since it ages. */
static const double WILD = 20, TAIL = 7, SIEVE = 6;
/* A heavy tail's next record is seldom more than this many times its last. */
static const double RECORD = 30;
/* With less weight a sample's sd means little. */
static const double FEWEST_ROWS = 4;

static bool has_line(const struct gauge *gauge)
{
    return gauge->spec->type->screening == SCREEN_RESIDUAL;
}

void gauge_init(struct gauge *gauge, const struct model_spec *spec, const struct sample *sample,
                const struct resolution *resolution, bool clean, const double *reach)
{
    size_t d = sample->width;
    double floor[MATRIX_SIDE];
    gauge->spec = spec;
    gauge->sample = sample;
    gauge->reach = reach;
    resolution_floor(resolution, clean && !has_line(gauge) ? sample : NULL, floor);
    for (size_t k = 0; k < d; k++) {
        /* A field that has never changed has not shown its resolution: allow it a few percent. */
        double variance = sample_squares(sample, k) / sample->weight;
        gauge->scale[k] =
            1 / sqrt(fmax(variance > 0 ? variance : pow(0.002 * sample->mean[k], 2), floor[k]));
        gauge->varies[k] = variance > 0.26 * 12 * floor[k];
    }
    if (!has_line(gauge))
        return;
    sample_regress(sample, true, &gauge->fit);
    double dof = fmax(sample->weight - (double)gauge->fit.rank - 1, 0.5 * sample->weight);
    /* A fit can be perfect, so that any rounding of the response would be wild. */
    double least = fmax(floor[d - 1], 1e-12 * sample_squares(sample, d - 1) / sample->weight);
    gauge->scale[d] = 1 / sqrt(fmax(gauge->fit.squares / dof, least));
}

double gauge_magnitude(const struct gauge *gauge, size_t column)
{
    return fabs(gauge->sample->mean[column]) + 3 / gauge->scale[column];
}

bool gauge_idle(const struct gauge *gauge, size_t column)
{
    return !gauge->varies[column] && fabs(gauge->sample->mean[column]) * gauge->scale[column] < 3;
}

/* In sd, on the side of this offset. */
static double reach_at(const struct gauge *gauge, size_t axis, double offset)
{
    return gauge->reach[2 * axis + (offset > 0)] * gauge->scale[axis];
}

/* An offset over the limit, which is the further out the heavier the tail has proved. */
static double excess(const struct gauge *gauge, size_t axis, double offset)
{
    double reach = reach_at(gauge, axis, offset);
    return fabs(offset) * gauge->scale[axis] / fmax(WILD, reach * fmin(reach, RECORD));
}

static bool in_tail(const struct gauge *gauge, size_t axis, double offset)
{
    return fabs(offset) * gauge->scale[axis] > TAIL;
}

/* Returns the row's residual, and sets the factor by which the line is less sure there: it says
 * less far from its data, and nothing along a regressor that never moved. */
static double residual(const struct gauge *gauge, const double *offsets, double *doubt)
{
    size_t p = gauge->sample->width - 1;
    double white[MATRIX_SIDE];
    vector_copy(white, offsets, p);
    *doubt = sqrt(1 + matrix_whiten(gauge->fit.root, white, p));
    for (size_t k = 0; k < p; k++)
        if (offsets[k] != 0 && sample_squares(gauge->sample, k) == 0)
            *doubt = INFINITY;
    return offsets[p] - vector_dot(gauge->fit.slopes, offsets, p);
}

static void measure_line(const struct gauge *gauge, const double *row, const double *offsets,
                         struct stray *stray)
{
    size_t p = gauge->sample->width - 1;
    double doubt, off = excess(gauge, p + 1, residual(gauge, offsets, &doubt)), wildest = 0;
    for (size_t k = 0; k < p; k++)
        wildest = fmax(wildest, excess(gauge, k, offsets[k]));
    /* A row that is off the line with a wild regressor would drag the line to itself. */
    off = isinf(doubt) ? 0 : fmin(off, fmax(off / doubt, wildest));
    /* On the line it is not wild, but it is suspect: it may have drawn the line there. */
    stray->away = fmax(off, fmin(wildest, 1));
    bool moved = in_tail(gauge, p, offsets[p]), coded = code_like(row[p], gauge_idle(gauge, p));
    /* A response that follows its regressor along the line vouches for it. */
    stray->code &= !(moved && !coded && off <= 1 && isfinite(doubt));
    if (!stray->code && (moved || wildest < TAIL / WILD)) {
        stray->column = p;
        stray->code = coded && off > 1;
    }
}

/* A long exposure with a count to match is not wild. */
static double measure_rate(const struct gauge *gauge, const double *row)
{
    const double *mean = gauge->sample->mean;
    double length = row[1] / mean[1];
    return excess(gauge, 0, (row[0] - mean[0] * length) / sqrt(fmax(length, 1)));
}

static void offsets_of(const struct gauge *gauge, const double *row, double *offsets)
{
    vector_copy(offsets, row, gauge->sample->width);
    vector_add(offsets, gauge->sample->mean, -1, gauge->sample->width);
}

struct stray gauge_measure(const struct gauge *gauge, const double *row)
{
    struct stray stray = {0};
    double offsets[MATRIX_SIDE];
    bool mute = false; /* the sample has nothing but an error code, so no line or rate */
    offsets_of(gauge, row, offsets);
    for (size_t k = 0; k < gauge->sample->width; k++) {
        double away = excess(gauge, k, offsets[k]);
        bool code = in_tail(gauge, k, offsets[k]) &&
                    fabs(offsets[k]) * gauge->scale[k] > 2 * reach_at(gauge, k, offsets[k]) &&
                    code_like(row[k], gauge_idle(gauge, k));
        if (!stray.code && (code || away > stray.away))
            stray.column = k;
        stray.code |= code;
        mute |= away > 1 && !gauge->varies[k] && code_like(gauge->sample->mean[k], false);
        stray.away = fmax(stray.away, away);
    }
    if (gauge->sample->weight < FEWEST_ROWS)
        stray.away = 0;
    else if (has_line(gauge) && !mute)
        measure_line(gauge, row, offsets, &stray);
    else if (gauge->spec->exposure && !mute)
        stray.away = fmin(stray.away, measure_rate(gauge, row));
    return stray;
}

bool gauge_stretch(const struct gauge *gauge, const double *row, double *reach)
{
    size_t d = gauge->sample->width;
    double offsets[MATRIX_SIDE], doubt;
    bool grew = false;
    if (gauge->sample->weight < FEWEST_ROWS)
        return false;
    offsets_of(gauge, row, offsets);
    if (has_line(gauge)) {
        offsets[d] = residual(gauge, offsets, &doubt);
        offsets[d] /= doubt;
    }
    for (size_t k = 0; k < d + has_line(gauge); k++) {
        double *known = &reach[2 * k + (offsets[k] > 0)];
        if (in_tail(gauge, k, offsets[k]) && fabs(offsets[k]) > *known) {
            *known = fabs(offsets[k]);
            grew = true;
        }
    }
    return grew;
}

/* The centres, each column's weight alone, and its weight in the residual. */
void sieve_fill(double *sieve, const struct gauge *gauge)
{
    size_t d = gauge->sample->width;
    vector_copy(sieve, gauge->sample->mean, d);
    vector_copy(sieve + d, gauge->scale, d);
    for (size_t k = 0; k < d; k++)
        sieve[2 * d + k] =
            has_line(gauge) ? (k + 1 < d ? -gauge->fit.slopes[k] : 1) * gauge->scale[d] : 0;
}

size_t sieve_pass(const double *sieve, size_t width, const double *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (size_t k = 0; k < width; k++) {
            double offset = rows[i * width + k] - sieve[k];
            if (!(fabs(offset * sieve[width + k]) < SIEVE))
                return i;
            sum += offset * sieve[2 * width + k];
        }
        if (!(fabs(sum) < SIEVE))
            return i;
    }
    return count;
}

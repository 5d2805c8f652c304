#include "model/mixture/search.h"

#include "base/memory.h"
#include "math/matrix.h"
#include "math/vector.h"

#include <math.h>
#include <stdlib.h>

enum { RESTARTS = 2, SPLITS = 3, TRIAL_PASSES = 25 };

/* A rearrangement under trial, and the best so far. */
struct contest {
    const struct mixture_search *search;
    const struct mixture_fit *current;
    struct mixture_fit trial, best;
    double best_score;
    size_t gone, best_gone; /* the component merged away, or COMPONENT_NONE */
    double merge_cost;
    bool found;
};

static double free_parameters(size_t d)
{
    return 1 + 0.5 * (double)(d * (d + 3));
}

static bool any_retired(const struct mixture_fit *fit)
{
    for (size_t c = 0; c < fit->count; c++)
        if (CLUSTER_COUNT(mixture_cluster(fit, fit->retired, c)) > 0)
            return true;
    return false;
}

/* One over each field's sd in the window, so that no unit outweighs another. */
static void field_scales(const struct mixture_data *data, double *scales, size_t d)
{
    double whole[MATRIX_CELLS];
    kernel_sum(data->window, whole);
    for (size_t k = 0; k < d; k++)
        scales[k] = 1 / sqrt(fmax(CLUSTER_SCATTER(whole, d)[k * d + k] / CLUSTER_COUNT(whole),
                                  data->floor[k]));
}

void mixture_seed(struct mixture_fit *fit, const struct mixture_data *data, const double *means)
{
    size_t d = fit->width;
    double scales[MATRIX_SIDE],
        *densities = memory_new(fit->count * cluster_size(d), sizeof *densities);
    field_scales(data, scales, d);
    /* Narrow densities give each row to the nearest mean: a few rounds of k-means. */
    for (int round = 0; round < 3; round++) {
        for (size_t c = 0; c < fit->count; c++) {
            double *density = mixture_cluster(fit, densities, c);
            vector_copy(DENSITY_MEAN(density),
                        round ? CLUSTER_MEAN(mixture_cluster(fit, fit->total, c)) : means + c * d,
                        d);
            for (size_t k = 0; k < d; k++)
                DENSITY_WHITENER(density, d)[k * d + k] = 1e3 * scales[k];
        }
        kernel_assign(data->window, densities, fit->count,
                      (struct kernel_output){.clusters = fit->total});
    }
    free(densities);
}

/* The k-means++ start: each next mean is a row drawn by its squared distance from the others. */
static void restart(struct mixture_fit *fit, const struct mixture_search *search)
{
    const struct window *window = search->data.window;
    size_t d = fit->width, rows = window->count, chosen = random_below(search->random, rows);
    double means[LIMIT_COMPONENTS * LIMIT_FIELDS], scales[MATRIX_SIDE];
    double *nearest = memory_new(rows, sizeof *nearest);
    field_scales(&search->data, scales, d);
    for (size_t c = 0; c < fit->count; c++) {
        window_row(window, chosen, means + c * d);
        for (size_t i = 0; i < rows; i++) {
            double squares = 0;
            for (size_t k = 0; k < d; k++) {
                double gap = (window_column(window, k)[i] - means[c * d + k]) * scales[k];
                squares += gap * gap;
            }
            squares *= window_weights(window)[i];
            nearest[i] = c && nearest[i] < squares ? nearest[i] : squares;
        }
        double left = random_uniform(search->random) * vector_sum(nearest, rows);
        for (chosen = 0; chosen + 1 < rows && left > nearest[chosen]; chosen++)
            left -= nearest[chosen];
    }
    free(nearest);
    mixture_seed(fit, &search->data, means);
}

/* Whether two densities are two sd and two rounding steps from each other. */
static bool apart(const double *first, const double *second, const double *floor, size_t d)
{
    double zero[MATRIX_CELLS];
    vector_clear(zero, cluster_size(d));
    CLUSTER_COUNT(zero) = 1;
    vector_copy(CLUSTER_MEAN(zero), DENSITY_MEAN(second), d);
    double there = 2 * (DENSITY_HEIGHT(first) - mixture_cluster_likelihood(zero, first, d));
    vector_copy(CLUSTER_MEAN(zero), DENSITY_MEAN(first), d);
    double back = 2 * (DENSITY_HEIGHT(second) - mixture_cluster_likelihood(zero, second, d));
    bool resolved = false;
    for (size_t k = 0; k < d; k++)
        resolved |= pow(DENSITY_MEAN(first)[k] - DENSITY_MEAN(second)[k], 2) > 4 * 12 * floor[k];
    return resolved && 1 / sqrt(there) + 1 / sqrt(back) < 1;
}

/* Whether a component is apart from all the others. */
static bool isolated(const struct mixture_fit *fit, double *densities, size_t c,
                     const double *floor)
{
    bool fine = true;
    for (size_t other = 0; fine && other < fit->count; other++)
        fine = other == c || apart(mixture_cluster(fit, densities, c),
                                   mixture_cluster(fit, densities, other), floor, fit->width);
    return fine;
}

/* Whether every component is a mode of its own, with enough rows now or in the past. */
static bool distinct(const struct mixture_fit *fit, const struct mixture_search *search,
                     const struct mixture_fit *current)
{
    double *densities = mixture_densities(fit, &search->data), enough = (double)fit->width + 4;
    bool fine = true;
    for (size_t c = 0; fine && c < fit->count; c++) {
        bool resting = search->fading && c < current->count &&
                       (current->resting >> c & 1 ||
                        CLUSTER_COUNT(mixture_cluster(current, current->total, c)) < enough);
        fine = (resting || CLUSTER_COUNT(mixture_cluster(fit, fit->total, c)) >= enough) &&
               isolated(fit, densities, c, search->data.floor);
    }
    free(densities);
    return fine;
}

/* Whether the trial has nothing like some mode of the current fit. */
static bool loses_mode(const struct contest *contest)
{
    const struct mixture_fit *fit = contest->current, *trial = &contest->trial;
    const struct mixture_data *data = &contest->search->data;
    double *ours = mixture_densities(fit, data), *theirs = mixture_densities(trial, data);
    bool lost = false;
    for (size_t c = 0; !lost && c < fit->count; c++) {
        lost = isolated(fit, ours, c, data->floor);
        for (size_t other = 0; lost && other < trial->count; other++)
            lost = apart(mixture_cluster(fit, ours, c), mixture_cluster(trial, theirs, other),
                         data->floor, fit->width);
    }
    free(ours);
    free(theirs);
    return lost;
}

/* A resting mode gives up its number only to a new mode for which there is no other. */
static bool allowed(const struct contest *contest)
{
    const struct mixture_fit *fit = contest->current, *trial = &contest->trial;
    bool displaces = contest->search->fading && loses_mode(contest);
    if (displaces && (fit->count < fit->most || trial->count < fit->count))
        return false;
    return !(displaces || trial->count > fit->count) || distinct(trial, contest->search, fit);
}

static double score(struct mixture_fit *fit, const struct mixture_search *search)
{
    const struct window *window = search->data.window;
    double rows = vector_sum(window_weights(window), window->count);
    struct likelihood likelihood = mixture_iterate(fit, &search->data, TRIAL_PASSES, 0.05);
    double penalty = 0.5 * free_parameters(fit->width) * log(rows + 2) * (double)fit->count;
    return likelihood.window + likelihood.retired - penalty;
}

static void compete(struct contest *contest)
{
    double found = score(&contest->trial, contest->search);
    found -= contest->gone == COMPONENT_NONE ? 0 : contest->merge_cost;
    if (!(found > contest->best_score) || !allowed(contest))
        return;
    mixture_fit_copy(&contest->best, &contest->trial);
    contest->best_score = found;
    contest->best_gone = contest->gone;
    contest->found = true;
}

/* The log likelihood of a cluster's rows with their labels, at its own mean and covariance. */
static double own_likelihood(const double *cluster, const double *floor, size_t d)
{
    double count = CLUSTER_COUNT(cluster), root[MATRIX_CELLS];
    if (count < (double)d + 1)
        return NAN;
    vector_copy(root, CLUSTER_SCATTER(cluster, d), d * d);
    matrix_floor(root, floor, count, d);
    matrix_root(root, root, d);
    return count * ((1 + 0.5 * (double)d) * log(count) - 0.5 * matrix_log_determinant(root, d));
}

/* What merging gains when rows count with their labels; NAN if either has next to none. */
static double merge_gain(const double *a, const double *b, const double *floor, size_t d)
{
    double both[MATRIX_CELLS];
    vector_copy(both, a, cluster_size(d));
    cluster_merge(both, b, d);
    return own_likelihood(both, floor, d) - own_likelihood(a, floor, d) -
           own_likelihood(b, floor, d);
}

/* Labels that were in doubt cost likelihood, and a merge is spared that without fitting better.
 * Their entropy is about three times the smaller doubt. */
static double label_entropy(const double *a, const double *b)
{
    return 3 * fmin(CLUSTER_AMBIGUITY(a), CLUSTER_AMBIGUITY(b));
}

/* Merges the two components that are most alike, leaving `gone` empty. */
static void merge_closest(struct contest *contest, struct mixture_fit *fit)
{
    const double *floor = contest->search->data.floor;
    size_t d = fit->width, kept = 1;
    double best = -INFINITY;
    contest->gone = 0;
    for (size_t a = 0; a < fit->count; a++) {
        for (size_t b = 0; b < a; b++) {
            const double *first = mixture_cluster(fit, fit->total, a),
                         *second = mixture_cluster(fit, fit->total, b);
            double gain = merge_gain(first, second, floor, d) - label_entropy(first, second);
            /* While there is room, a resting mode need not make way. */
            if (contest->search->fading && fit->count < fit->most && isnan(gain))
                continue;
            bool smaller = CLUSTER_COUNT(first) < CLUSTER_COUNT(second);
            if ((isnan(gain) ? 0 : gain) > best) {
                best = isnan(gain) ? 0 : gain;
                contest->gone = smaller ? a : b;
                kept = smaller ? b : a;
            }
        }
    }
    const double *first = mixture_cluster(fit, fit->retired, kept),
                 *second = mixture_cluster(fit, fit->retired, contest->gone);
    contest->merge_cost = fmax(label_entropy(first, second), merge_gain(first, second, floor, d));
    /* A trace is of another mode, and would only stretch the one that took it. */
    bool trace = contest->search->fading &&
                 CLUSTER_COUNT(mixture_cluster(fit, fit->total, contest->gone)) < 2 * MIXTURE_TRACE;
    double *sets[] = {fit->total, fit->retired};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        double *gone = mixture_cluster(fit, sets[i], contest->gone);
        if (!trace)
            cluster_merge(mixture_cluster(fit, sets[i], kept), gone, d);
        vector_clear(CLUSTER_SCATTER(gone, d), d * d);
        CLUSTER_COUNT(gone) = CLUSTER_AMBIGUITY(gone) = 0;
    }
}

/* Halves a cluster along its longest axis. */
static void split(double *cluster, double *half, const double *scales, size_t d)
{
    double *scatter = CLUSTER_SCATTER(cluster, d), axis[MATRIX_SIDE], next[MATRIX_SIDE];
    for (size_t k = 0; k < d; k++)
        axis[k] = 1 / ((double)k + 1) / scales[k];
    for (int round = 0; round < 12; round++) {
        for (size_t k = 0; k < d; k++)
            next[k] = axis[k] * scales[k] * scales[k];
        double length = sqrt(matrix_quadratic(scatter, next, d) * CLUSTER_COUNT(cluster));
        for (size_t k = 0; k < d; k++)
            axis[k] = length > 0 ? vector_dot(scatter + k * d, next, d) / length : 0;
    }
    for (size_t k = 0; k < d; k++)
        vector_add(scatter + k * d, axis, -0.64 * CLUSTER_COUNT(cluster) * axis[k], d);
    vector_scale(scatter, 0.5, d * d);
    CLUSTER_COUNT(cluster) /= 2;
    vector_copy(half, cluster, cluster_size(d));
    vector_add(CLUSTER_MEAN(cluster), axis, -0.8, d);
    vector_add(CLUSTER_MEAN(half), axis, 0.8, d);
}

/* A row that the fit explains badly, drawn by how badly. */
static size_t stray_row(const struct mixture_fit *fit, const struct mixture_search *search)
{
    size_t rows = search->data.window->count, chosen = 0;
    double *heights = memory_new(rows, sizeof *heights),
           *densities = mixture_densities(fit, &search->data);
    kernel_assign(search->data.window, densities, fit->count,
                  (struct kernel_output){.heights = heights});
    double usual = vector_sum(heights, rows) / (double)rows;
    for (size_t i = 0; i < rows; i++)
        heights[i] = heights[i] < usual ? (usual - heights[i]) * (usual - heights[i]) : 0;
    double left = random_uniform(search->random) * vector_sum(heights, rows);
    for (; chosen + 1 < rows && left > heights[chosen]; chosen++)
        left -= heights[chosen];
    free(heights);
    free(densities);
    return chosen;
}

/* Tries each way to fill the empty component `place` of `base`. */
static void try_openings(struct contest *contest, const struct mixture_fit *base, size_t place)
{
    const struct mixture_search *search = contest->search;
    struct mixture_fit *trial = &contest->trial;
    size_t d = base->width, first = random_below(search->random, base->count);
    double *opened = mixture_cluster(trial, trial->total, place), scales[MATRIX_SIDE];
    field_scales(&search->data, scales, d);
    for (size_t i = 0, splits = 0; i < base->count && splits < SPLITS; i++) {
        size_t c = (first + i) % base->count;
        if (c == place || CLUSTER_COUNT(mixture_cluster(base, base->total, c)) < 2)
            continue;
        mixture_fit_copy(trial, base);
        split(mixture_cluster(trial, trial->total, c), opened, scales, d);
        compete(contest);
        splits++;
    }
    /* With no scatter, a new component starts at the typical width. */
    mixture_fit_copy(trial, base);
    window_row(search->data.window, stray_row(contest->current, search), CLUSTER_MEAN(opened));
    CLUSTER_COUNT(opened) = 1;
    compete(contest);
}

static void try_moves(struct contest *contest, struct mixture_fit *base)
{
    const struct mixture_fit *fit = contest->current;
    size_t size = cluster_size(fit->width);
    bool growing = !contest->search->components;
    contest->gone = COMPONENT_NONE;
    for (int i = 0; i < RESTARTS && fit->count > 1 && !any_retired(fit); i++) {
        mixture_fit_copy(&contest->trial, fit);
        restart(&contest->trial, contest->search);
        compete(contest);
    }
    if (growing && fit->count < fit->most) {
        mixture_fit_copy(base, fit);
        vector_clear(mixture_cluster(base, base->total, base->count), size);
        vector_clear(mixture_cluster(base, base->retired, base->count++), size);
        try_openings(contest, base, fit->count);
    }
    if (fit->count < 2)
        return;
    mixture_fit_copy(base, fit);
    merge_closest(contest, base);
    try_openings(contest, base, contest->gone);
    /* The last would take the freed number, which under fading may happen again and again. */
    if (growing && (!contest->search->fading || contest->gone + 1 == fit->count)) {
        struct mixture_fit *trial = &contest->trial;
        mixture_fit_copy(trial, base);
        trial->count--;
        vector_copy(mixture_cluster(trial, trial->total, contest->gone),
                    mixture_cluster(base, base->total, trial->count), size);
        vector_copy(mixture_cluster(trial, trial->retired, contest->gone),
                    mixture_cluster(base, base->retired, trial->count), size);
        compete(contest);
    }
}

/* Copies `from` with each component at the number of the one in `to` that it most resembles. */
static void renumber(struct mixture_fit *to, const struct mixture_fit *from,
                     const struct mixture_data *data)
{
    struct outlines before, after;
    size_t partner[LIMIT_COMPONENTS], spare = to->count;
    mixture_outline(to, data, &before);
    mixture_outline(from, data, &after);
    before.count = before.count < after.count ? before.count : after.count;
    components_pair(&after, &before, partner);
    to->count = from->count;
    for (size_t c = 0; c < from->count; c++)
        vector_copy(
            mixture_cluster(to, to->total, partner[c] == COMPONENT_NONE ? spare++ : partner[c]),
            mixture_cluster(from, from->total, c), cluster_size(to->width));
}

static void accept(struct mixture_fit *fit, const struct contest *contest)
{
    const struct mixture_search *search = contest->search;
    if (!any_retired(fit)) {
        renumber(fit, &contest->best, &search->data);
        return;
    }
    if (contest->best_gone != COMPONENT_NONE)
        search->vacated(search->context, contest->best_gone,
                        contest->best.count < fit->count ? contest->best.count
                                                         : contest->best_gone);
    mixture_fit_copy(fit, &contest->best);
}

bool mixture_search(struct mixture_fit *fit, const struct mixture_search *search)
{
    bool changed = !fit->count;
    if (!fit->count) {
        fit->count = search->components ? search->components : 1;
        restart(fit, search);
    }
    struct contest contest = {.search = search, .current = fit, .found = true};
    struct mixture_fit base;
    mixture_fit_init(&base, fit->width, fit->most);
    mixture_fit_init(&contest.trial, fit->width, fit->most);
    mixture_fit_init(&contest.best, fit->width, fit->most);
    for (size_t round = 0; contest.found && round <= fit->most; round++) {
        /* Merging retired rows cannot be undone, so it takes more than the window's luck. */
        double margin = any_retired(fit) ? 10 + 3 * free_parameters(fit->width) : 1;
        contest.best_score = score(fit, search) + margin;
        contest.found = false;
        try_moves(&contest, &base);
        if (contest.found)
            accept(fit, &contest);
        changed |= contest.found;
    }
    mixture_fit_free(&base);
    mixture_fit_free(&contest.trial);
    mixture_fit_free(&contest.best);
    return changed;
}

static int by_first_field(const void *a, const void *b)
{
    double x = CLUSTER_MEAN((const double *)a)[0], y = CLUSTER_MEAN((const double *)b)[0];
    return COMPARE(x, y);
}

void mixture_sort(struct mixture_fit *fit)
{
    qsort(fit->total, fit->count, cluster_size(fit->width) * sizeof(double), by_first_field);
}

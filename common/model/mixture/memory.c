#include "model/mixture/memory.h"

#include "base/memory.h"
#include "family/normal.h"
#include "math/vector.h"
#include "model/gaussian/gaussian.h"
#include "model/mixture/search.h"
#include "model/order.h"
#include "model/prior.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_WINDOW = 2048, DEFAULT_PASSES = 30 };
/* A fit ends when a pass gains less log likelihood than this. Rows retire as it leaves them, so
 * with a looser end the estimates would depend on how often there was a fit. */
static const double CONVERGED = 0.003;
/* Rows that weigh less than this cannot show two modes at once. */
static const double FEWEST_FADING = 40;

struct mixture {
    const struct model_spec *spec;
    struct window window;
    struct mixture_fit fit;
    struct mixture_pooled pooled;
    /* Retired rows in their order, for serial.h: each component's, then the labels. */
    struct sample *samples;
    struct random random;
    double next_search; /* in observations */
    double usual;       /* log likelihood per row, lately */
};

static void *create(const struct model_spec *spec)
{
    size_t d = spec->fields.count, most = model_most_components(spec);
    struct mixture *mixture = memory_new(1, sizeof *mixture);
    mixture->spec = spec;
    mixture->window = (struct window){.width = d, .subject = spec};
    mixture_fit_init(&mixture->fit, d, most);
    mixture->pooled.clusters = memory_new(most * cluster_size(d), sizeof(double));
    mixture->samples = memory_new(most + 1, sizeof *mixture->samples);
    for (size_t c = 0; c <= most; c++)
        sample_init(&mixture->samples[c], c < most ? d : most, DETAIL_APART);
    return mixture;
}

static void *copy(const void *state)
{
    const struct mixture *from = state;
    size_t d = from->fit.width, most = from->fit.most;
    struct mixture *to = memory_copy(from, 1, sizeof *from);
    to->window = window_copy(&from->window);
    mixture_fit_init(&to->fit, d, most);
    mixture_fit_copy(&to->fit, &from->fit);
    to->pooled.clusters =
        memory_copy(from->pooled.clusters, most * cluster_size(d), sizeof(double));
    to->samples = memory_new(most + 1, sizeof *to->samples);
    for (size_t c = 0; c <= most; c++) {
        sample_init(&to->samples[c], from->samples[c].width, DETAIL_APART);
        sample_copy(&to->samples[c], &from->samples[c]);
    }
    return to;
}

static void destroy(void *state)
{
    struct mixture *mixture = state;
    for (size_t c = 0; c <= mixture->fit.most; c++)
        sample_free(&mixture->samples[c]);
    free(mixture->samples);
    free(mixture->pooled.clusters);
    mixture_fit_free(&mixture->fit);
    window_free(&mixture->window);
    free(mixture);
}

/* Fewer rows than this cannot show every component. */
static size_t fewest_rows(const struct mixture *mixture)
{
    size_t components = mixture->spec->components ? mixture->spec->components : 1;
    return components * (mixture->window.width + 2);
}

static size_t capacity(const struct mixture *mixture)
{
    size_t rows = mixture->spec->window ? mixture->spec->window : DEFAULT_WINDOW;
    return rows > 2 * fewest_rows(mixture) ? rows : 2 * fewest_rows(mixture);
}

static void vacated(void *context, size_t gone, size_t moved)
{
    struct mixture *mixture = context;
    struct sample *samples = mixture->samples;
    sample_free(&samples[gone]);
    samples[gone] = samples[moved];
    sample_init(&samples[moved], mixture->window.width, DETAIL_APART);
}

static bool seed_from_prior(struct mixture_fit *fit, const struct model_spec *spec,
                            const struct mixture_data *data)
{
    size_t d = fit->width, given = 0;
    double means[LIMIT_COMPONENTS * LIMIT_FIELDS];
    struct evidence *prior = prior_new(spec, spec->components ? spec->components : 1);
    for (size_t c = 0; c < spec->components; c++) {
        given += prior->factors[2 * c].blocks->settings.prior != NULL;
        vector_copy(means + c * d, NORMAL_CENTRE(prior->factors[2 * c].values), d);
    }
    evidence_release(prior);
    if (!given || given < spec->components)
        return false;
    fit->count = given;
    mixture_seed(fit, data, means);
    return true;
}

void mixture_first_fit(struct mixture_fit *fit, const struct model_spec *spec,
                       const struct mixture_data *data)
{
    struct random random = {0};
    fit->count = 0;
    if (seed_from_prior(fit, spec, data))
        return;
    mixture_search(fit, &(struct mixture_search){
                            .data = *data, .components = spec->components, .random = &random});
    mixture_sort(fit);
}

static bool fades(const struct model_spec *spec)
{
    return spec->half_life_seconds > 0 || spec->half_life_observations > 0;
}

static void search(struct mixture *mixture, const struct model *model, const double *floor)
{
    struct mixture_search search = {
        .data = {&mixture->window, floor, NULL},
        .components = mixture->spec->components,
        .fading = fades(mixture->spec),
        .random = &mixture->random,
        .vacated = vacated,
        .context = mixture,
    };
    /* The first few dozen rows show too little for their numbering to be worth keeping. */
    bool young = model->taken == mixture->window.count && model->taken < 8 * fewest_rows(mixture);
    if (young || !mixture->fit.count)
        mixture_first_fit(&mixture->fit, mixture->spec, &search.data);
    if (young || mixture_search(&mixture->fit, &search)) {
        vector_clear(mixture->pooled.mean, LIMIT_COMPONENTS);
        vector_clear(mixture->pooled.covariance, LIMIT_COMPONENTS);
    }
    mixture->next_search = 1.5 * (double)model->taken;
}

/* Gives each number back to the component most like the one that had it. */
static void keep_numbers(struct mixture *mixture, const struct outlines *before,
                         const struct mixture_data *data)
{
    struct mixture_fit *fit = &mixture->fit, old;
    struct outlines after;
    struct sample samples[LIMIT_COMPONENTS];
    size_t partner[LIMIT_COMPONENTS], from[LIMIT_COMPONENTS], spare = before->count;
    if (!before->count || fit->count < before->count)
        return;
    mixture_outline(fit, data, &after);
    components_pair(&after, before, partner);
    for (size_t c = 0; c < fit->most; c++)
        from[c < fit->count && partner[c] != COMPONENT_NONE ? partner[c] : spare++] = c;
    mixture_fit_init(&old, fit->width, fit->most);
    mixture_fit_copy(&old, fit);
    memcpy(samples, mixture->samples, fit->most * sizeof *samples);
    for (size_t c = 0, size = cluster_size(fit->width); c < fit->count; c++) {
        vector_copy(fit->total + c * size, old.total + from[c] * size, size);
        vector_copy(fit->retired + c * size, old.retired + from[c] * size, size);
        mixture->samples[c] = samples[from[c]];
        if (from[c] != c)
            mixture->pooled.mean[c] = mixture->pooled.covariance[c] = 0;
    }
    sample_reorder(&mixture->samples[fit->most], from);
    mixture_fit_free(&old);
}

static size_t fit(struct model *model)
{
    struct mixture *mixture = model->state;
    const struct window *window = &mixture->window;
    if (!mixture->fit.count && window->count < fewest_rows(mixture))
        return mixture->spec->components ? mixture->spec->components : 1;
    double floor[MATRIX_SIDE], rows = vector_sum(window_weights(window), window->count);
    struct mixture_data data = {window, floor, &mixture->pooled};
    size_t passes = mixture->spec->iterations ? mixture->spec->iterations : DEFAULT_PASSES;
    model_floor(model, floor);
    /* Faded rows cannot hold a component in place while it takes those of a new mode. */
    struct outlines before;
    before.count = 0;
    if (fades(mixture->spec) && mixture->fit.count && model->taken >= 8 * fewest_rows(mixture))
        mixture_outline(&mixture->fit, &data, &before);
    bool due = !mixture->fit.count || (double)model->taken >= mixture->next_search;
    double likelihood = due ? 0 : mixture_iterate(&mixture->fit, &data, passes, CONVERGED).window;
    /* Rows that fit much worse than usual may be a new mode. */
    double surprise = 30 + 3 * sqrt(rows * (double)window->width);
    if (due || mixture->usual * rows - likelihood > surprise) {
        search(mixture, model, floor);
        keep_numbers(mixture, &before, &data);
        likelihood = mixture_iterate(&mixture->fit, &data, passes, CONVERGED).window;
        mixture->usual = likelihood / rows;
    }
    mixture_wake(&mixture->fit, &data);
    mixture->usual = fmax(mixture->usual, (likelihood - surprise / 3) / rows);
    return mixture->fit.count;
}

/* Assigns rows of the window, and adds each to the sample of its likeliest component. */
static void record(const struct model *model, const struct window *window, struct sample *samples,
                   double *clusters)
{
    const struct mixture *mixture = model->state;
    size_t d = window->width;
    double floor[MATRIX_SIDE];
    model_floor(model, floor);
    double *densities =
        mixture_densities(&mixture->fit, &(struct mixture_data){window, floor, &mixture->pooled});
    double *labels = memory_resize(NULL, (window->count + 1) * (d + 1), sizeof *labels);
    double *rows = labels + window->count;
    kernel_assign(window, densities, mixture->fit.count,
                  (struct kernel_output){clusters, labels, NULL});
    sample_add_labels(&samples[mixture->fit.most], labels, window->count);
    for (size_t c = 0; c < mixture->fit.count; c++) {
        size_t count = 0;
        for (size_t i = 0; i < window->count; i++) {
            for (size_t k = 0; k < d; k++)
                rows[count * d + k] = window_column(window, k)[i];
            count += labels[i] == (double)c;
        }
        sample_add(&samples[c], rows, count);
    }
    free(labels);
    free(densities);
}

static void retire(struct model *model)
{
    struct mixture *mixture = model->state;
    struct mixture_fit *sums = &mixture->fit;
    fit(model);
    struct window older =
        window_part(&mixture->window, 0, mixture->window.count - capacity(mixture) / 2);
    double *clusters =
        memory_resize(NULL, sums->count * cluster_size(sums->width), sizeof *clusters);
    record(model, &older, mixture->samples, clusters);
    for (size_t c = 0; c < sums->count; c++)
        cluster_merge(mixture_cluster(sums, sums->retired, c), mixture_cluster(sums, clusters, c),
                      sums->width);
    free(clusters);
    window_drop(&mixture->window, older.count);
}

static void observe(struct model *model, const double *rows, size_t count)
{
    struct mixture *mixture = model->state;
    while (count) {
        if (mixture->window.count >= capacity(mixture))
            retire(model);
        size_t room = capacity(mixture) - mixture->window.count, part = count < room ? count : room;
        window_add(&mixture->window, rows, part);
        rows += part * mixture->window.width;
        count -= part;
    }
    /* A mode must be seen beside its successor before it fades, or the two would pass for one. */
    double weight = model->sample.weight;
    if (fades(mixture->spec) && weight > FEWEST_FADING &&
        mixture_weight(&mixture->fit) < weight / 3)
        fit(model);
}

static void fade(void *state, double factor)
{
    struct mixture *mixture = state;
    size_t d = mixture->fit.width;
    window_fade(&mixture->window, factor);
    for (size_t c = 0; c < 2 * mixture->fit.most; c++) {
        double *cluster = mixture_cluster(&mixture->fit, mixture->fit.total, c);
        double kept = CLUSTER_COUNT(cluster) > 1e-60 ? factor : 0;
        CLUSTER_COUNT(cluster) *= kept;
        CLUSTER_AMBIGUITY(cluster) *= kept;
        vector_scale(CLUSTER_SCATTER(cluster, d), kept, d * d);
    }
    if (fades(mixture->spec))
        mixture_keep_traces(&mixture->fit);
    /* A sample is in use until its weight is negligible, and there it stays. */
    for (size_t c = 0; c <= mixture->fit.most; c++)
        if (mixture->samples[c].weight > 1e-6)
            sample_fade(&mixture->samples[c], factor);
}

static void archive(void *state, struct archive *archive)
{
    struct mixture *mixture = state;
    struct mixture_fit *sums = &mixture->fit;
    window_archive(&mixture->window, archive, 2 * (size_t)LIMIT_WINDOW);
    archive_size(archive, &sums->count, sums->most);
    archive_numbers(archive, sums->total, sums->count * cluster_size(sums->width));
    archive_numbers(archive, sums->retired, sums->count * cluster_size(sums->width));
    for (size_t c = 0; c <= sums->most; c++)
        sample_archive(&mixture->samples[c], archive);
    archive_integer(archive, &mixture->random.state);
    archive_numbers(archive, &mixture->next_search, 1);
    archive_numbers(archive, &mixture->usual, 1);
    if (archive_since(archive, 2))
        archive_integer(archive, &sums->resting);
    archive->failed |= sums->count && !mixture->window.count;
    archive->failed |= sums->count && mixture->spec->components && sums->count != sums->most;
}

static void adopt(void *state, struct belief pooled, const double *borrowed)
{
    struct mixture *mixture = state;
    size_t d = mixture->fit.width;
    for (size_t c = 0; c < mixture->fit.count; c++) {
        const struct estimate *pair = &pooled.estimates[2 * c];
        double *cluster = mixture_cluster(&mixture->fit, mixture->pooled.clusters, c);
        mixture->pooled.mean[c] = borrowed[2 * c];
        mixture->pooled.covariance[c] = borrowed[2 * c + 1];
        vector_copy(CLUSTER_MEAN(cluster), pair[0].mean, d);
        vector_copy(CLUSTER_SCATTER(cluster, d), pair[1].mean, d * d);
    }
}

static void reorder(void *state, const size_t *from)
{
    struct mixture *mixture = state;
    size_t d = mixture->fit.width;
    window_reorder(&mixture->window, from);
    for (size_t c = 0; c < 2 * mixture->fit.most; c++) {
        double *cluster = mixture_cluster(&mixture->fit, mixture->fit.total, c), old[MATRIX_CELLS];
        order_rows(CLUSTER_MEAN(cluster), 1 + d, d, from);
        vector_copy(old, CLUSTER_SCATTER(cluster, d), d * d);
        for (size_t k = 0; k < d; k++)
            vector_copy(CLUSTER_SCATTER(cluster, d) + k * d, old + from[k] * d, d);
    }
    for (size_t c = 0; c < mixture->fit.most; c++)
        sample_reorder(&mixture->samples[c], from);
}

const struct model_memory mixture_memory = {create,  copy, destroy, observe, fade,
                                            archive, fit,  adopt,   reorder};

/* Unsure assignments hide information: about three times their ambiguity, as a part of the count.
 */
static double overlap(double ambiguity, double count)
{
    return count > 0 ? 1 / (1 - fmin(3 * ambiguity / count, 0.9)) : 1;
}

/* As far as rows are assigned by the node's own fit, they follow that fit's error and add to it.
 * Peers must be told of this part of the overlap, or a node that is far out by chance would be set
 * apart, go by its own fit, and so move further. The rest shows only in the pooled error. */
static void allow_for_overlap(struct factor *factor, const double *cluster, double borrowed)
{
    double ambiguity = CLUSTER_AMBIGUITY(cluster), count = CLUSTER_COUNT(cluster);
    double whole = overlap(ambiguity, count), gain = overlap((1 - borrowed) * ambiguity, count);
    double own = fmax(gain * gain / whole, 1);
    family_scale(factor->family, factor->values, 1 / own, factor->dimension);
    factor->variance_scale *= whole / own;
}

void mixture_summarise(const struct model *model, struct evidence *evidence)
{
    const struct mixture *mixture = model->state;
    const struct mixture_fit *sums = &mixture->fit;
    if (!sums->count)
        return;
    struct sample samples[LIMIT_COMPONENTS + 1];
    for (size_t c = 0; c <= sums->most; c++) {
        sample_init(&samples[c], mixture->samples[c].width, DETAIL_APART);
        sample_copy(&samples[c], &mixture->samples[c]);
    }
    record(model, &mixture->window, samples, NULL);
    double counts[LIMIT_COMPONENTS], ambiguity = 0, gain = series_gain(&model->sample.series);
    for (size_t c = 0; c < sums->count; c++) {
        const double *cluster = mixture_cluster(sums, sums->total, c);
        struct factor *pair = &evidence->factors[2 * c];
        gaussian_summarise(model, pair, gaussian_moments(cluster, sums->width), &samples[c]);
        counts[c] = CLUSTER_COUNT(cluster);
        ambiguity += CLUSTER_AMBIGUITY(cluster);
        pair[1].variance_scale = 1;
        allow_for_overlap(&pair[0], cluster, mixture->pooled.mean[c]);
        allow_for_overlap(&pair[1], cluster, mixture->pooled.covariance[c]);
    }
    struct factor *weights = &evidence->factors[2 * sums->count];
    double total = vector_sum(counts, sums->count);
    factor_set_counts(weights, counts, total, gain, sample_label_inflation(&samples[sums->most]));
    weights->variance_scale = overlap(ambiguity, total);
    for (size_t c = 0; c <= sums->most; c++)
        sample_free(&samples[c]);
}

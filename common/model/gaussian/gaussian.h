/* What `normal` and `mixture` have in common: a mean factor followed by its covariance's. */
#ifndef MODEL_GAUSSIAN_H
#define MODEL_GAUSSIAN_H

#include "model/gaussian/kernel.h"
#include "model/model.h"

/* Weighted rows, summed. */
struct moments {
    double count;
    const double *mean, *scatter;
};

static inline struct moments gaussian_moments(const double *cluster, size_t d)
{
    return (struct moments){CLUSTER_COUNT(cluster), CLUSTER_MEAN(cluster),
                            CLUSTER_SCATTER(cluster, d)};
}

/* `component` counts from 1, or is 0 outside a mixture. */
void gaussian_shape(const struct model_spec *spec, struct evidence *evidence, size_t component);

/* Own evidence. `sample` holds the same rows, or those most likely to be among them. */
void gaussian_summarise(const struct model *model, struct factor *pair, struct moments moments,
                        const struct sample *sample);
/* Own evidence of a covariance, from a scatter with `lost` degrees of freedom used up. */
void gaussian_summarise_noise(struct factor *noise, const double *scatter, const double *floor,
                              double count, double lost, const struct series *series,
                              struct inflation inflation);

/* Gives each of the pair that has no prior a faint one, at this mean and covariance. */
void gaussian_start(struct factor *prior, struct factor *posterior, const double *mean,
                    const double *covariance);
/* Equation 9 for the mean, then for the covariance. */
void gaussian_update(const struct factor *prior, struct factor *posterior, struct moments moments,
                     const double *floor);
/* The kernel's form of a posterior's expected log density. */
void gaussian_density(double *density, const struct factor *posterior, double log_weight);

bool gaussian_predict(const struct model *model, struct belief belief, const double *row,
                      struct prediction *prediction);
bool gaussian_score(const struct model *model, struct belief belief, const double *row,
                    struct score *score);

/* Student's t in `d` dimensions, at a squared distance, with the log determinant of its scale. */
double gaussian_log_density(double distance, double log_determinant, size_t d, double dof);

#endif

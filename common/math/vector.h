/* Loops that the compiler vectorises. */
#ifndef MATH_VECTOR_H
#define MATH_VECTOR_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Compiles one function for each x86 vector width and picks at load. arm64 always has NEON. The
 * thread sanitizer is not ready when the loader picks. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif
#define VECTOR_INLINE static inline __attribute__((always_inline))

/* Runs a statement with the variable `size` known to be 1 or 2 where it is, so that the usual
 * models get their loops unrolled. */
#define BY_SIZE(size, statement)                                                                   \
    do {                                                                                           \
        if ((size) == 1) {                                                                         \
            (size) = 1;                                                                            \
            statement;                                                                             \
        } else if ((size) == 2) {                                                                  \
            (size) = 2;                                                                            \
            statement;                                                                             \
        } else {                                                                                   \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

VECTOR_INLINE double vector_sum(const double *a, size_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += a[i];
    return sum;
}

VECTOR_INLINE double vector_dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* to += weight * from */
VECTOR_INLINE void vector_add(double *to, const double *from, double weight, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        to[i] += weight * from[i];
}

VECTOR_INLINE void vector_scale(double *values, double factor, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] *= factor;
}

VECTOR_INLINE void vector_copy(double *to, const double *from, size_t count)
{
    memcpy(to, from, count * sizeof *to);
}

VECTOR_INLINE void vector_clear(double *values, size_t count)
{
    memset(values, 0, count * sizeof *values);
}

/* exp(x) for x <= 0, to 13 digits, and 0 below -200 so that no product becomes subnormal.
 * It is inline arithmetic because Debian's ARM C library has no vector exp. */
VECTOR_INLINE double vector_exp(double x)
{
    const double round = 0x1.8p52;
    double bounded = x > -200 ? x : -200;
    double shifted = bounded * 1.4426950408889634 + round;
    double r = bounded - (shifted - round) * 0.6931471805599453;
    double sum = 1.0 / 3628800 + r * (1.0 / 39916800);
    sum = 1.0 / 5040 + r * (1.0 / 40320 + r * (1.0 / 362880 + r * sum));
    sum = 1.0 / 24 + r * (1.0 / 120 + r * (1.0 / 720 + r * sum));
    sum = 1 + r * (1 + r * (0.5 + r * (1.0 / 6 + r * sum)));
    union {
        double number;
        uint64_t bits;
    } power = {shifted};
    power.bits = (power.bits + 1023) << 52;
    return x > -200 ? sum * power.number : 0;
}

#endif

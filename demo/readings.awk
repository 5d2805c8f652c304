# Appends one day of hourly temperatures to each gateway's log, and prints the truth.

# Park and Miller's generator, since rand() differs from one awk to the next.
function uniform() {
    state = state * 48271 % 2147483647
    return state / 2147483647
}

function normal(    radius) {
    radius = sqrt(-2 * log(uniform()))
    return radius * cos(6.283185307 * uniform())
}

BEGIN {
    ONSET = 9    # the day on which the drift begins
    DRIFT = 0.2  # degrees a day

    # The first draws follow a small seed.
    state = seed % 2147483646 + 1
    for (i = 0; i < 8; i++)
        uniform()
    faulty = 1 + int(gateways * uniform())
    for (i = 1; i <= gateways; i++) {
        offset[i] = uniform() - 0.5
        sun[i] = 5.5 + uniform()
    }
    # Earlier days are drawn again, so that this one goes on from them.
    for (hour = 0; hour < 24 * day; hour++) {
        front = 0.98 * front + 0.8 * normal()
        for (i = 1; i <= gateways; i++) {
            degrees = 17 + front - sun[i] * cos((hour - 3) * 6.283185307 / 24)
            degrees += offset[i] + 0.2 * normal()
            if (i == faulty && hour > 24 * (ONSET - 1))
                degrees += DRIFT * (hour / 24 - ONSET + 1)
            if (hour >= 24 * (day - 1))
                printf "%s %02d:00,%.1f\n", date, hour % 24, degrees >>(work "/gw" i "/readings.csv")
        }
    }
    printf "The truth: gw%d has drifted by %.1f degrees a day since June %d.\n", faulty, DRIFT, ONSET
}

# Reads the fleet, and appends reading number `reading` to each gateway's file.

# Park and Miller's generator, since rand() differs from one awk to the next.
function uniform() {
    state = state * 48271 % 2147483647
    return state / 2147483647
}

function normal(    radius) {
    radius = sqrt(-2 * log(uniform()))
    return radius * cos(6.283185307 * uniform())
}

!/^#/ {
    file[++count] = work "/" $1 "/readings.csv"
    slope[count] = $3
    offset[count] = $4
}

END {
    # Skips the first draws, which follow a small seed, and the three of each earlier reading.
    state = seed % 2147483646 + 1
    for (i = 0; i < 8 + 3 * count * (reading - 1); i++)
        uniform()
    for (i = 1; i <= count; i++) {
        raw = 20 + 60 * uniform()
        printf "%.1f,%.2f\n", raw, offset[i] + slope[i] * raw + 3 * normal() >>file[i]
    }
}

# Reads the fleet, and appends readings number `first` to `last` to each gateway's file.

# Park and Miller's generator, since rand() differs from one awk to the next.
function uniform() {
    state = state * 48271 % 2147483647
    return state / 2147483647
}

function normal() {
    return sqrt(-2 * log(uniform())) * cos(6.283185307 * uniform())
}

!/^#/ {
    file[++count] = work "/" $1 "/readings.csv"
    slope[count] = $3
    offset[count] = $4
}

END {
    state = seed % 2147483646 + 1
    for (i = 0; i < 8; i++)
        uniform()
    for (reading = 1; reading <= last; reading++) {
        for (i = 1; i <= count; i++) {
            raw = 20 + 60 * uniform()
            reference = offset[i] + slope[i] * raw + 3 * normal()
            if (reading >= first) {
                printf "%.1f,%.2f\n", raw, reference >>file[i]
                fflush(file[i])
            }
        }
        if (reading >= first && system("sleep " pause))
            exit
    }
}

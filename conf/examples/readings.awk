# Invented readings for the guides, the same on every run:  awk -f readings.awk NAME

function uniform() {
    seed = seed * 16807 % 2147483647
    return seed / 2147483647
}

function normal(    radius) {
    radius = sqrt(-2 * log(uniform()))
    return radius * cos(6.283185307 * uniform())
}

# Five fridges cycle around 4 degrees. The dairy one runs warmer by `fault`.
function fridges(rounds, fault,    names, t, i, level) {
    split("dairy drinks fish meat salad", names)
    print "probe,temperature"
    for (t = 0; t < rounds; t++)
        for (i = 1; i <= 5; i++) {
            level = 4 + 0.5 * sin(t / (1.3 + i / 10)) + (i == 1 ? fault : 0)
            printf "%s,%.2f\n", names[i], level + 0.2 * normal()
        }
}

function record(file, header, line) {
    if (!(file in begun) && (getline begun[file] < file) <= 0)
        print header >> file
    begun[file] = 1
    print line >> file
}

# Appends hourly readings to files in sensors/ and reference/. The dust that a sensor sees is
# offset + 0.6 pm25 - 0.2 pm25 humidity / 100, give or take 1. Five have a reference for two weeks,
# and roof-2 reads higher by `fouling` each day.
function air(first_day, days, fouling,    names, hour, time, weather, humidity, i, dust, pm25) {
    split("roof-1 roof-2 roof-3 roof-4 roof-5 school", names)
    for (hour = 24 * first_day; hour < 24 * (first_day + days); hour++) {
        time = 1767225600 + 3600 * hour
        weather = 0.9 * weather + 0.15 * normal()
        humidity = 60 + 20 * sin(hour / 3.82) + 4 * normal()
        for (i = 1; i <= 6; i++) {
            dust = 20 * exp(weather + 0.03 * normal())
            pm25 = (dust - (i * 7 % 5) / 2 + 0.5 * normal()) / (0.6 - 0.002 * humidity)
            pm25 *= 1 + (i == 2 ? fouling * (hour / 24 - first_day) : 0)
            record("sensors/" names[i] ".csv", "time,pm25,humidity",
                sprintf("%d,%.1f,%.0f", time, pm25, humidity))
            if (i <= 5 && hour < 24 * 14)
                record("reference/" names[i] ".csv", "time,reference",
                    sprintf("%d,%.1f", time, dust + 0.85 * normal()))
        }
    }
}

# A pump idles at 1.2 A or works at 6 A.
function pump(name, count,    working) {
    while (count--) {
        working = uniform() < 0.6
        printf "%s,%.2f,", name, working ? 6 + 0.3 * normal() : 1.2 + 0.1 * normal()
        printf "%.2f\n", working ? 2.5 + 0.25 * normal() : 0.4 + 0.05 * normal()
    }
}

# Monthly reports, with one failure in `life` hours.
function failures(name, months, life,    month, hour, count) {
    for (month = 0; month < months; month++) {
        for (hour = count = 0; hour < 720; hour++)
            count += uniform() < 1 / life
        print name "," count ",720"
    }
}

BEGIN {
    seed = 123456789 + 1000 * length(ARGV[1])
    if (ARGV[1] == "fridges") {
        fridges(600, 0)
    } else if (ARGV[1] == "warm-fridge") {
        fridges(200, 3)
    } else if (ARGV[1] == "air") {
        air(0, 28, 0)
    } else if (ARGV[1] == "dirty-sensor") {
        air(28, 14, 0.02)
    } else if (ARGV[1] == "pumps") {
        print "pump,amps,vibration"
        for (n = 1; n <= 6; n++)
            pump("p" n, n == 6 ? 40 : 400)
    } else if (ARGV[1] == "failures") {
        print "pump,failures,hours"
        for (n = 1; n <= 6; n++)
            failures("p" n, 12, 2500)
    } else if (ARGV[1] == "worn-pump") {
        print "pump,failures,hours"
        for (n = 1; n <= 6; n++)
            failures("p" n, 24, n == 3 ? 100 : 2500)
    } else {
        print "NAME is fridges, warm-fridge, air, dirty-sensor, pumps, failures or worn-pump" \
            > "/dev/stderr"
        exit 2
    }
}

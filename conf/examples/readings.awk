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

# reference = offset + 0.52 pm25 - 0.08 humidity, give or take 1.
function air(sensor, offset, count, dirtiest,    pm25, humidity) {
    while (count--) {
        pm25 = 4 + (dirtiest - 4) * uniform()
        humidity = 30 + 50 * uniform()
        printf "%s,%.1f,%.0f,%.1f\n", sensor, pm25, humidity,
            offset + 0.52 * pm25 - 0.08 * humidity + normal()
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

# A year of monthly reports, with one failure in 2,500 hours.
function failures(name,    month, hour, count) {
    for (month = 0; month < 12; month++) {
        for (hour = count = 0; hour < 720; hour++)
            count += uniform() < 1 / 2500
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
        print "sensor,pm25,humidity,reference"
        for (n = 1; n <= 6; n++)
            air("roof-" n, 4 + n / 2, 300, 60)
    } else if (ARGV[1] == "new-sensor") {
        print "sensor,pm25,humidity,reference"
        air("new", 9, 8, 10)
    } else if (ARGV[1] == "pumps") {
        print "pump,amps,vibration"
        for (n = 1; n <= 6; n++)
            pump("p" n, n == 6 ? 40 : 400)
    } else if (ARGV[1] == "failures") {
        print "pump,failures,hours"
        for (n = 1; n <= 6; n++)
            failures("p" n)
    } else {
        print "NAME is fridges, warm-fridge, air, new-sensor, pumps or failures" > "/dev/stderr"
        exit 2
    }
}

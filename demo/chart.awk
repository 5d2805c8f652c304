# Draws the last days of each daemon's output: what it read, and that less what it expected.

function bars(values, gateway, low, high,    column, level, text) {
    for (column = 0; column < COLUMNS; column++) {
        level = 1 + int(8 * (values[gateway, column] - low) / (high - low))
        text = text BAR[level < 1 ? 1 : level > 8 ? 8 : level]
    }
    return text
}

BEGIN {
    COLUMNS = 36
    HOURS = 6  # in a column
    split("▁ ▂ ▃ ▄ ▅ ▆ ▇ █", BAR)

    for (i = 1; i <= gateways; i++) {
        while ((getline line <(work "/gw" i "/expected.csv")) > 0) {
            # time,node,model,instance,field,value,expected,low,high
            split(line, cell, ",")
            hour = 24 * (substr(cell[1], 9, 2) - 1 - days) + substr(cell[1], 12, 2) + COLUMNS * HOURS
            if (hour < 0)
                continue
            read[i, int(hour / HOURS)] += cell[6] / HOURS
            excess[i, int(hour / HOURS)] += (cell[6] - cell[7]) / HOURS
            if (!rows++ || cell[6] < coldest)
                coldest = cell[6] + 0
            if (rows == 1 || cell[6] > warmest)
                warmest = cell[6] + 0
        }
    }
    title = sprintf("the last %d days: %.0f to %.0f degrees", COLUMNS * HOURS / 24, coldest, warmest)
    printf "%-5s %-36s  %s\n", "", title, "above what the others imply: 0 to 2"
    for (i = 1; i <= gateways; i++)
        printf "gw%-3d %s  %s\n", i, bars(read, i, coldest, warmest), bars(excess, i, 0, 2)
}

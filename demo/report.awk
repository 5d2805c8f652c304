# Reads the fleet, and prints the daemons' answers beside the truth and the oracle.

# The JSON text that follows a key.
function after(text, key) {
    return substr(text, index(text, "\"" key "\":") + length(key) + 3)
}

function number(text, key) {
    return substr(after(text, key), 2) + 0
}

function take(rule, i, text) {
    estimate[rule, i] = number(text, "estimate")
    margin[rule, i] = (number(text, "high") - number(text, "low")) / 2
}

function paint(code, text) {
    return colour ? "\033[" code "m" text "\033[0m" : text
}

# Adds a gateway's readings, about their own means, to the sums of its make.
function gather(i,    file, row, n, x, y, xx, xy, yy, m) {
    file = work "/" name[i] "/readings.csv"
    getline row <file
    while ((getline row <file) > 0) {
        split(row, field, ",")
        n++; x += field[1]; y += field[2]
        xx += field[1] ^ 2; xy += field[1] * field[2]; yy += field[2] ^ 2
    }
    m = make[i]
    sxx[m] += xx - x * x / n; sxy[m] += xy - x * y / n; syy[m] += yy - y * y / n
    freedom += n - 1
}

# Least squares with a slope per make, an offset per gateway and one noise for all.
function oracle(    m, i, residual) {
    for (m in sxx) {
        residual += syy[m] - sxy[m] ^ 2 / sxx[m]
        freedom--
    }
    for (i = 1; i <= count; i++) {
        estimate["oracle", i] = sxy[make[i]] / sxx[make[i]]
        margin["oracle", i] = 1.965 * sqrt(residual / freedom / sxx[make[i]])
    }
}

function show_gateway(i,    j, shares, partners, wrong, verdict) {
    for (j = 1; j <= count; j++) {
        if (j == i)
            continue
        shares = after(shared[i], name[j]) + 0 > 0.5
        if (shares)
            partners = partners " " name[j]
        wrong += shares != (make[j] == make[i])
    }
    right += !wrong
    verdict = wrong ? paint(31, "wrong") : paint(32, "right")
    printf "%-7s %-7s %5.3f  %5.3f +-%5.3f  %5.3f +-%5.3f  %s %s\n", name[i], make[i], slope[i],
        estimate["alone", i], margin["alone", i], estimate["pool", i], margin["pool", i], verdict,
        partners ? partners : " nobody"
}

function error_of(rule,    i, squares) {
    for (i = 1; i <= count; i++)
        squares += (estimate[rule, i] - slope[i]) ^ 2
    return sqrt(squares / count)
}

function rule_row(rule, title, needs,    bar, size) {
    size = int(10 * error_of(rule) / error_of("alone") + 0.5)
    bar = size > 15 ? "##############>" : substr("###############", 1, size)
    return sprintf("%-22s %5.3f %-15s %s", title, error_of(rule), bar, needs)
}

!/^#/ {
    name[++count] = $1; make[count] = $2; slope[count] = $3
    if (!($2 in sxx))
        makes[++make_count] = $2
    gather(count)
    getline answer <(work "/pool.json")
    answer = after(answer, "slopes")
    take("pool", count, answer)
    take("alone", count, after(answer, "alone"))
    answer = after(answer, "shared_with")
    shared[count] = substr(answer, 1, index(answer, "}"))
    getline answer <(work "/paper.json")
    take("tuned", count, after(answer, "slopes"))
    getline answer <(work "/paper.json")
    take("mistuned", count, after(answer, "slopes"))
}

END {
    oracle()
    print paint(1, "        the truth      slope found, 95% interval     and whom it pooled with")
    print paint(1, "gateway make    slope  alone          pooled")
    for (m = 1; m <= make_count; m++)
        for (i = 1; i <= count; i++)
            if (make[i] == makes[m])
                show_gateway(i)
    printf "\n%d of %d gateways found exactly the others of their make.\n\n", right, count

    print paint(1, sprintf("%-22s %-21s %s", "slopes from", "RMS error", "what it was given"))
    print rule_row("alone", "each gateway alone", "its own readings")
    print rule_row("mistuned", "paper's rule, mistuned", "what to share, tolerance 0.14")
    print rule_row("tuned", "paper's rule, tuned", "what to share, tolerance 0.07")
    print paint(1, rule_row("pool", "pool, the default", "no settings"))
    print rule_row("oracle", "a central oracle", "all readings, and who shares what")
}

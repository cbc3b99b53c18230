# Prints the column `wanted` of the CSV rows that match every COLUMN=VALUE line of $FILTERS.
function split_row(line, fields,    count, quoted, i, c) {
    count = 1
    fields[1] = ""
    for (i = 1; i <= length(line); i++) {
        c = substr(line, i, 1)
        if (c == "\"" && quoted && substr(line, i + 1, 1) == "\"") {
            fields[count] = fields[count] c
            i++
        } else if (c == "\"") {
            quoted = !quoted
        } else if (c == "," && !quoted) {
            fields[++count] = ""
        } else {
            fields[count] = fields[count] c
        }
    }
    return count
}

NR == 1 {
    columns = split_row($0, names)
    for (i = 1; i <= columns; i++) place[names[i]] = i
    if (!(wanted in place)) { print "NO COLUMN " wanted; exit 1 }
    filters = split(ENVIRON["FILTERS"], filter, "\n")
    next
}

{
    if (split_row($0, row) != columns) { print "RAGGED ROW " NR; exit 1 }
    for (i = 1; i <= filters; i++) {
        at = index(filter[i], "=")
        if (row[place[substr(filter[i], 1, at - 1)]] != substr(filter[i], at + 1)) next
    }
    print row[place[wanted]]
}

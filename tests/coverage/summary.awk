# From gcov's summary: the share of the lines of src/ that ran, and the files with most that did not.
/^File / { file = substr($2, 2, length($2) - 2) }
/^Lines executed:/ && file ~ /^src\// {
    missed = int($4 * (1 - substr($2, 10) / 100) + 0.5)
    all_lines += $4
    all_missed += missed
    if (missed >= 15)
        printf "%5d of %4d lines did not run in %s\n", missed, $4, file | "sort -n"
    file = ""
}
END {
    close("sort -n")
    share = all_lines ? 100 * (1 - all_missed / all_lines) : 0
    printf "%.1f%% of the %d lines of src/ ran; the floor is 90%%\n", share, all_lines
    exit share < 90
}

# From readelf's dump of debug information: the place and type of each field of kpick's structs.

function spelled(id,    text, i) {
    if (id == "")
        return "void"
    if (id in names)
        return names[id]
    if (tags[id] !~ /subroutine/)
        return spelled(types[id]) " " tags[id]
    for (i = 1; i <= child_count[id]; i++)
        text = text (i > 1 ? ", " : "") spelled(types[children[id, i]])
    return spelled(types[id]) " (" text ")"
}

/DW_TAG_/ {
    split($1, place, /[<>]+/)
    depth = place[2]
    id = latest[depth] = place[3]
    tags[id] = $NF
    gsub(/\(DW_TAG_|(_type)?\)/, "", tags[id])
    children[latest[depth - 1], ++child_count[latest[depth - 1]]] = id
}
/DW_AT_name/ { names[id] = $NF }
/DW_AT_type/ { types[id] = $NF; gsub(/<0x|>/, "", types[id]) }
/DW_AT_data_member_location/ { offsets[id] = $NF }

END {
    for (id in tags) {
        if (tags[id] != "typedef" || names[id] !~ /^kpick_/ || tags[types[id]] != "structure")
            continue
        for (i = 1; i <= child_count[types[id]]; i++) {
            field = children[types[id], i]
            print names[id] "." names[field] " at " offsets[field] ": " spelled(types[field])
        }
    }
}

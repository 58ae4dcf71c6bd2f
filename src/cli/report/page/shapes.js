// The table of an op's decisions.

const VERDICT_SIGNS = new Map([
    ['clear', ['good', '\u2713']],
    ['tie', ['note', '=']],
    ['predicted', ['note', '~']],
    ['provisional', ['warn', '?']],
    ['undecided', ['warn', '\u2026']],
]);

function verdictLabel(decision) {
    const verdict = verdictOf(decision);
    const [shade, sign] = VERDICT_SIGNS.get(verdict) ?? ['bad', '\u2717'];
    return html('span', {class: shade}, `${sign} ${verdict}`);
}

// Each word must match: a number one of the shape's integers, and other text part of a name.
function matcher(query) {
    const words = query.toLowerCase().split(/[\s,{}]+/).filter(Boolean);
    const tests = words.map(word => {
        if (/^-?\d+$/.test(word)) {
            const size = BigInt(word);
            return each => each.shape.includes(size) || each.label?.split(' ').includes(word);
        }
        return each => `${each.choice ?? ''} ${each.label ?? ''}`.toLowerCase().includes(word);
    });
    return decision => tests.every(test => test(decision));
}

function shapeColumns(op) {
    const some = test => op.decisions.some(test);
    const warned = number => number ? html('span', {class: 'warn'}, `\u26a0 ${number}`) : '';
    const label = each => each.label ?? '';
    return [
        (op.rank > 0 || !some(label)) && {
            title: 'Shape',
            kind: some(each => each.text.length > 30) ? 'prose' : null,
            order: each => each.shape,
            cell: each => each.text
        },
        some(label) && {...textColumn('Label', label), order: each => each.id},
        some(each => each.file !== op.decisions[0].file) &&
            textColumn('File', each => report.files[each.file].path),
        textColumn(some(each => each.prediction !== null) ? 'Winner or prediction' : 'Winner',
                   each => each.choice ?? '', each => op.label(each.choice)),
        numberColumn('Time', each => each.estimate_ns, duration),
        numberColumn('Margin', each => each.margin, ratio),
        textColumn('Verdict', verdictOf, verdictLabel),
        numberColumn('\u26a0', each => each.warnings.length, warned),
    ];
}

function drawShapes(view) {
    const {op} = view;
    const sorted = [...op.decisions].sort((a, b) => compare(a.shape, b.shape));
    view.table = new Table(shapeColumns(op), 20, pick);
    const search = html('input', {
        id: 'shape-filter',
        type: 'search',
        'aria-label': 'Filter by integer or winner',
        placeholder: 'Filter: integers, winner',
        input: () => filter(),
    });
    const filter = () => {
        const matches = matcher(search.value);
        const kept = each => (view.verdict === null || verdictOf(each) === view.verdict) &&
                             (view.warning === null || each.warnings.includes(view.warning)) &&
                             matches(each);
        return view.table.show(sorted.filter(kept));
    };
    const choose = (field, label, words) => chooser(
        `shape-${field}`, label, [[null, 'all'], ...distinct(words).map(word => [word, word])],
        view[field], word => {
            view[field] = word;
            filter();
        });
    const controls = html('div', {class: 'controls'}, search,
                          choose('verdict', 'Verdict', sorted.map(verdictOf)),
                          choose('warning', 'Warning', sorted.flatMap(each => each.warnings)));
    fill(byId('shapes'), html('h2', {}, 'Decisions'), controls, filter());
}

// The parts that cover the whole report, and are drawn once.

const fileColumn = report.files.length > 1 && textColumn('File', row => row.path);

// The items of one list in every file, each with its file's path.
const fromFiles = field =>
    report.files.flatMap(file => file[field].map(item => ({...item, path: file.path})));

function drawTotals() {
    const {decisions, files} = report;
    const verdicts = groupBy(decisions, verdictOf);
    const warned = decisions.filter(decision => decision.warnings.length).length;
    const total = (number, ...text) => html('li', {}, html('b', {}, count(number)), text);
    fill(byId('totals'), total(decisions.length, decisions.length === 1 ? 'decision' : 'decisions'),
         distinct(verdicts.keys())
             .map(verdict =>
                      total(verdicts.get(verdict).length, verdictLabel(verdicts.get(verdict)[0]))),
         warned > 0 &&
             total(warned, html('a', {href: '#warnings', class: 'warn'}, '\u26a0 with warnings')));
    fill(byId('subtitle'),
         files.length === 1 ? named(files[0].path) : counted(files.length, 'file'),
         devices.length > 0 &&
             [' \u00b7 ', devices.length === 1 ? devices[0] : counted(devices.length, 'device')]);
}

function drawWarnings() {
    const rows = ops.flatMap(op => {
        const warned = op.decisions.flatMap(
            decision => [...new Set(decision.warnings)].map(kind => ({kind, decision})));
        return [...groupBy(warned, each => each.kind)].map(
            ([kind, all]) => ({op, kind, number: all.length, first: all[0].decision}));
    });
    if (!rows.length) return append(byId('warnings'), note('None.'));
    const example = ({kind, first}) =>
        `${first.label ?? first.text}: ${detailOf(first).warnings[first.warnings.indexOf(kind)]}`;
    const columns = [
        textColumn('Kind', row => row.kind, row => ['\u26a0 ', named(row.kind)]),
        textColumn('Op', row => opTitle(row.op)),
        numberColumn('Decisions', row => row.number, count),
        {title: 'For example', kind: 'prose', cell: example},
    ];
    const table = new Table(columns, 10, ({op, kind, first}) => {
        showOp(op, first, kind);
        byId('shapes').scrollIntoView();
    });
    append(byId('warnings'), table.show(rows.sort((a, b) => compare(a.kind, b.kind))));
}

function drawShares() {
    const rows = fromFiles('shares');
    if (!rows.length) return;
    const columns = [
        textColumn('Op', row => row.op),
        fileColumn,
        numberColumn('Time', row => row.time_ns, duration),
        numberColumn('Share', row => row.share,
                     value => [percent(value), html('progress', {value})]),
        numberColumn(`If 2${TIMES} as fast`, row => row.gain_if_twice_as_fast, ratio),
        numberColumn('At most', row => row.gain_limit || Infinity,
                     gain => gain < Infinity ? ratio(gain) : 'no limit'),
    ];
    append(byId('shares'), new Table(columns, 10).show(rows),
           note('The last two columns give the whole suite\'s gain, by Amdahl\'s law.'))
        .hidden = false;
}

function drawStress() {
    const rows = fromFiles('stress');
    if (!rows.length) return;
    const result = ({device,
                     holds,
                     failure}) => [device === null ? 'absent'
                                                   : html('b', {class: holds ? 'good' : 'bad'},
                                                          holds ? '\u2713 holds' : '\u2717 fails'),
                                   failure !== null && html('div', {class: 'note'}, failure),
    ];
    const tally = (title, field) => ({
        ...numberColumn(title, row => row[field]),
        cell: row => row.device === null ? NONE : count(row[field]),
    });
    const stalled = row =>
        row.checked_trials ? percent(row.stalled_trials / row.checked_trials) : NONE;
    const columns = [
        textColumn('Arch', row => row.arch),
        fileColumn,
        {title: 'Result', kind: 'prose', cell: result},
        tally('Runs', 'runs'),
        tally('kpick wrong', 'wrong'),
        tally('Model wrong', 'model_wrong'),
        tally('Clear', 'clear'),
        tally('Tie', 'tie'),
        tally('Provisional', 'provisional'),
        {title: 'Trials stalled', kind: 'number', cell: stalled},
        {title: 'Device', kind: 'prose', cell: row => row.device ?? NONE},
    ];
    append(byId('stress'), new Table(columns, 10).show(rows),
           note('The model is of a dispatcher that times one call of each impl. ',
                'The races below are those that the file kept.'))
        .hidden = false;
}

function drawEnvironment() {
    const describe = (file, i) =>
        html('details', {open: i === 0 ? '' : null}, html('summary', {}, file.path),
             facts([['kpick', file.version], ...file.environment]),
             file.stress_settings.length > 0 &&
                 [html('h3', {}, 'Stress settings'), facts(file.stress_settings)]);
    append(byId('environment'), report.files.map(describe))
        .classList.toggle('wide', byId('shares').hidden);
}

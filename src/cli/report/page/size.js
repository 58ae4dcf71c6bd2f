// Time against size for each impl, and the crossovers.

const MOST_FLOPS_CROSSOVERS = 9, MOST_GREY_POINTS = 12000, MOST_LISTED_SLICES = 300;

const heldText = (decision, axis) =>
    `{${decision.shape.map((size, i) => i === axis ? '\u2217' : size).join(', ')}}`;

// Of several decisions for one shape, the last stands.
function timedDecisions(op) {
    const timed = op.decisions.filter(each => each.winner !== null && each.estimate_ns > 0);
    return [...new Map(timed.map(decision => [decision.text, decision])).values()];
}

// The sets of shapes that differ only along the axis, the longest first.
function slicesAlong(decisions, axis) {
    const slices = [...groupBy(decisions, decision => heldText(decision, axis))];
    return slices.filter(([, slice]) => slice.length > 1).sort((a, b) => b[1].length - a[1].length);
}

// A leader keeps its place while it ties, so that noise between equals makes no crossover.
function findCrossovers(decisions) {
    const found = [];
    let leader = decisions[0].winner;
    decisions.forEach((after, i) => {
        const state = stateOf(after, leader);
        if (after.winner === leader || state === 'tied') return;
        found.push({before: decisions[i - 1], after, from: leader, to: after.winner, state});
        leader = after.winner;
    });
    return found;
}

// Lines and numbers are left off where they would collide.
function crossoverMarks(plot, crossovers, sizeOf) {
    const place = ({before, after}) => (plot.x(sizeOf(before)) + plot.x(sizeOf(after))) / 2;
    const all = crossovers.map((crossover, i) => ({x: place(crossover), number: i + 1}));
    // Many lines would hide the chart, so they shrink to ticks.
    const y = plot.top, end = all.length > 20 ? y + 20 : plot.bottom;
    return [
        apart(all, 4).map(({x}) => svg('line', {class: 'crossover', x1: x, x2: x, y1: y, y2: end})),
        apart(all.slice(0, 99), 19)
            .map(({x, number}) =>
                     svg('g', {class: 'badge'}, svg('circle', {cx: x, cy: y, r: 8}),
                         svg('text', {x, y: y + 3.5, 'text-anchor': 'middle'}, number))),
    ];
}

function crossoverTable(view, crossovers, sizeText) {
    if (!crossovers.length) return note('No crossover: one impl wins or ties throughout.');
    const label =
        (name, remark,
         usual) => [view.op.label(name, view.singled),
                    remark && remark !== usual && html('span', {class: 'note'}, ` (${remark})`),
    ];
    const pill = row => html('b', {class: 'pill'}, crossovers.indexOf(row) + 1);
    const range = row => `${sizeText(row.before)} \u2192 ${sizeText(row.after)}`;
    const columns = [
        {title: 'Crossover', cell: row => [pill(row), ' ', range(row)]},
        {title: 'From', kind: 'wraps', cell: row => label(row.from, row.state, 'slower')},
        {title: 'To', kind: 'wraps', cell: row => label(row.to, row.after.verdict, 'clear')},
    ];
    const table = new Table(columns, 4, row => pick(row.after));
    table.show(crossovers);
    table.mark(crossovers.find(row => row.after === view.decision));
    return table.element;
}

// A Map from each impl to its points. Where there are too many, grey impls keep every nth.
function seriesOf(view, decisions) {
    const {op} = view, series = new Map();
    const stride =
        Math.ceil(decisions.length * (op.impls.length - op.styles.size) / MOST_GREY_POINTS);
    for (const [i, decision] of decisions.entries()) {
        forEachImpl(decision, (name, state, ns) => {
            const style = op.styleOf(name, view.singled);
            const step = style === OTHER_STYLE ? i / stride : i;
            if (!(ns > 0) || !Number.isInteger(step)) return;
            if (!series.has(name)) series.set(name, []);
            const value = view.relative ? ns / decision.estimate_ns : ns;
            series.get(name).push({decision, name, style, ns, value, step});
        });
    }
    return series;
}

// The line breaks where the impl has no time.
function lineThrough(points) {
    const joins = i => i > 0 && points[i - 1].step === points[i].step - 1;
    const d = points.map(({x, y}, i) => (joins(i) ? 'L' : 'M') + spot(x, y)).join('');
    return svg('path', {class: `line ${points[0].style.name}`, d});
}

function band(points) {
    return svg('path', {class: 'band', d: 'M' + points.map(({x, y}) => spot(x, y)).join('L')});
}

function describeTime({decision, name, ns}) {
    const standing = name === decision.winner ? 'the winner'
                                              : `${ratio(ns / decision.estimate_ns)} the winner's`;
    return [html('b', {}, decision.text), named(name), `${duration(ns)}, ${standing}`];
}

function sizePlot(section, view, sizes, values) {
    const across =
        view.axis === 'flops'
            ? {...measureScale(sizes, flops => amount(flops, '', fewDigits)), title: 'FLOPs'}
            : {...sizeScale(sizes), title: view.op.axisNames[view.axis]};
    const up = view.relative ? {
        ...measureScale(values, value => fewDigits(value) + TIMES),
        title: 'ratio to the winner'
    }
                             : {...timeScale(values), title: 'time'};
    return new Plot(section, 300, 'Time against size for each impl', across, up);
}

function sizeChart(section, view, unsorted) {
    const {op, axis} = view, byFlops = axis === 'flops';
    const sizeOf = decision => byFlops ? decision.flops : decision.shape[axis];
    const decisions = [...unsorted].sort((a, b) => compare(sizeOf(a), sizeOf(b)));
    const sizes = distinct(decisions.map(sizeOf)), crossovers = findCrossovers(decisions);
    const series = seriesOf(view, decisions), points = [...series.values()].flat();
    if (!points.length) return note('No impl has a time here.');
    const plot = sizePlot(section, view, sizes, points.map(point => point.value));
    for (const point of points)
        Object.assign(point, {x: plot.x(sizeOf(point.decision)), y: plot.y(point.value)});

    // Unlike shapes can have like FLOPs, and then their order says nothing of crossovers.
    const isSharp = ({before, after}) => sizeOf(before) < sizeOf(after);
    const isOrdered =
        !byFlops || (crossovers.length <= MOST_FLOPS_CROSSOVERS && crossovers.every(isSharp));
    const hasLines = isOrdered && sizes.length === decisions.length;
    const names = op.impls.map(impl => impl.name).filter(name => series.has(name));
    const isMarked = ([first]) => !hasLines || first.style !== OTHER_STYLE || points.length < 2000;
    const marked =
        [...series.values()].filter(isMarked).flatMap(line => hasLines ? apart(line, 9) : line);
    const isPicked = ({decision, name}) => decision === view.decision && name === decision.winner;
    // A grey winner would be lost among the other grey lines.
    const won = points.filter(({decision, name}) => name === decision.winner);
    const hasBand = hasLines && won.some(point => point.style === OTHER_STYLE);
    plot.add(hasBand && band(won.sort((a, b) => a.x - b.x)),
             isOrdered && crossoverMarks(plot, crossovers, sizeOf),
             hasLines && names.map(name => lineThrough(series.get(name))).reverse(),
             styledMarks(marked, hasLines || decisions.length < 100 ? 3.2 : 1.8),
             rings(points.filter(isPicked), 7.5, 'ring'));
    plot.watch(points, describeTime, point => pick(point.decision));
    const sizeText = each => byFlops ? amount(each.flops, 'FLOP') : sizeOf(each);
    return [
        plot.element,
        legend(implItems(op, names, view.singled),
               hasBand && {key: keyOf(band([{x: 0, y: 8}, {x: 16, y: 8}])), text: 'the winner'}),
        isOrdered ? crossoverTable(view, crossovers, sizeText)
                  : note('FLOPs alone do not decide the winner here, so no crossover is marked.'),
    ];
}

// The axes that have something to draw, the one with the longest line first.
function sizeAxes(op, timed) {
    const longest = axis => slicesAlong(timed, axis)[0]?.[1].length ?? 0;
    const lengths = new Map(op.axes.map(axis => [axis, longest(axis)]));
    const axes = op.axes.filter(axis => lengths.get(axis));
    axes.sort((a, b) => lengths.get(b) - lengths.get(a));
    const hasFlops = distinct(timed.map(each => each.flops).filter(Boolean)).length > 1;
    if (!hasFlops) return axes;
    return lengths.get(axes[0]) > 2 ? [...axes, 'flops'] : ['flops', ...axes];
}

function drawSize(view) {
    const section = byId('size'), {op} = view, heading = html('h2', {}, 'Time against size');
    const timed = view.timed ??= timedDecisions(op);
    const axes = view.sizeAxes ??= sizeAxes(op, timed);
    if (!axes.length) {
        return fill(
            section, heading,
            note('This needs two measured shapes that differ in one integer, or in FLOPs.'));
    }
    view.axis ??= axes[0];
    const slices = view.axis === 'flops' ? [] : slicesAlong(timed, view.axis);
    const holdsPicked = ([, each]) =>
        each.length === slices[0][1].length && each.includes(view.decision);
    const slice =
        slices.find(([text]) => text === view.held) ?? slices.find(holdsPicked) ?? slices[0];
    const listed = slices.filter((each, i) => i < MOST_LISTED_SLICES || each === slice);
    listed.sort((a, b) => b[1].length - a[1].length || compare(a[1][0].shape, b[1][0].shape));
    const greys = distinct(op.impls.slice(STYLES.length).map(impl => impl.name));

    const choose = (field, label, choices, current = view[field]) =>
        chooser(`size-${field}`, label, choices, current, value => {
            view[field] = value;
            drawSize(view);
        });
    const controls =
        html('div', {class: 'controls'},
             choose('axis', 'Size',
                    axes.map(axis => [axis, axis === 'flops' ? 'FLOPs' : op.axisNames[axis]])),
             slice && op.rank > 1 &&
                 choose('held', 'Holding', listed.map(([text]) => [text, text]), slice[0]),
             choose('relative', 'Show', [[false, 'time'], [true, 'ratio']]),
             greys.length > 0 &&
                 choose('singled', 'Single out',
                        [[null, NONE], ...greys.map(name => [name, shortened(name, 18)])]));
    fill(section, heading, controls,
         sizeChart(section, view, slice ? slice[1] : timed.filter(each => each.flops > 0)));
}

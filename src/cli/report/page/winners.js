// Which impl wins at which shape: a map with a mark for each shape.

const MOST_LANES = 12, MOST_TICKS = 24, WIDEST_STEP = 16;

// A row for each of the impls that win most, in the order that they first win along the axis, and
// one for the rest.
function laneScale(op, axis) {
    const best = new Set(op.impls.slice(0, MOST_LANES).map(impl => impl.name));
    const decided = op.decisions.filter(each => each.choice !== null);
    decided.sort((a, b) => compare(a.shape[axis], b.shape[axis]));
    const valueOf = ({choice}) => best.has(choice) ? choice : null;
    const lanes = [...new Set(decided.map(valueOf))].sort((a, b) => (b === null) - (a === null));
    const text = lane => lane === null ? 'others' : shortened(printable(lane), 18);
    return {...stepScale(lanes, text), valueOf, gap: 1 / lanes.length, title: 'impl'};
}

// `gap` is the least distance between two sizes, and half of it is left free at each end.
function axisScale(op, axis) {
    const valueOf = decision => decision.shape[axis], sizes = distinct(op.decisions.map(valueOf));
    const logs = sizes.map(logOf), title = op.axisNames[axis];
    const [least] = extent(logs.slice(1).map((log, i) => log - logs[i]));
    const span = logs.at(-1) - logs[0] + least;
    // Integers past 53 bits may have one logarithm.
    if (!span) return {...stepScale(sizes), valueOf, gap: 1 / sizes.length, title};
    const powers = Array.from({length: 63}, (_, i) => 1n << BigInt(i))
                       .filter(size => size >= sizes[0] && size <= sizes.at(-1));
    const ticks = (sizes.length > MOST_TICKS && powers.length > 2 ? powers : sizes)
                      .map(size => [size, String(size)]);
    const place = size => (logOf(size) - logs[0] + least / 2) / span;
    return {place, ticks, valueOf, gap: least / span, title: `${title} (log)`};
}

// Shapes that differ only in other integers share a cell, where they lie in order, as text does.
function spreadOverCells(plot, decisions, across, up) {
    const cells = groupBy(decisions, each => `${across.valueOf(each)} ${up.valueOf(each)}`);
    const fullest = extent([...cells.values()].map(cell => cell.length))[1];
    const width = plot.width * across.gap + 1e-3, height = plot.height * up.gap + 1e-3;
    const share = (room, marks) => marks > 1 ? 0.9 * room / marks : Infinity;
    const stepFor = columns =>
        Math.min(share(width, columns), share(height, Math.ceil(fullest / columns)));
    const near = Math.min(fullest, Math.ceil(Math.sqrt(fullest * width / height)));
    const tightest = near > 1 && stepFor(near - 1) > stepFor(near) ? near - 1 : near;
    const columns = stepFor(fullest) >= WIDEST_STEP ? fullest : tightest;
    const step = Math.min(WIDEST_STEP, stepFor(columns));
    const points = [...cells.values()].flatMap(cell => {
        const wide = Math.min(columns, cell.length), high = Math.ceil(cell.length / columns);
        return cell.sort((a, b) => compare(a.shape, b.shape)).map((decision, i) => {
            const x = plot.x(across.valueOf(decision)) + (i % columns - (wide - 1) / 2) * step;
            const y =
                plot.y(up.valueOf(decision)) + (Math.floor(i / columns) - (high - 1) / 2) * step;
            return {decision, x, y};
        });
    });
    const roomy = Math.min(5, 60 / Math.sqrt(points.length));
    const radius = Math.max(1.7, Math.min(0.38 * step, 1.2 * roomy), fullest > 2 ? 0 : roomy);
    return {points, radius, fullest};
}

// Of marks that would hide each other, one is drawn.
function thinned(points, gap) {
    const cell = ({x, y}) => 4096 * Math.round(x / gap) + Math.round(y / gap);
    return [...new Map(points.map(point => [cell(point), point])).values()];
}

function describeDecision({decision}) {
    if (decision.prediction !== null)
        return [
            html('b', {}, decision.text), [named(decision.prediction), ': predicted, not raced']
        ];
    const margin = decision.margin > 0 ? `, margin ${ratio(decision.margin)}` : '';
    return [
        html('b', {}, decision.text),
        [named(decision.winner), `: ${duration(decision.estimate_ns)}`],
        verdictOf(decision) + margin,
    ];
}

// The map, and a function that rings a decision on it.
function winnersMap(section, view) {
    const {op} = view;
    const across = axisScale(op, view.mapAcross);
    const up = view.mapUp === 'impl' ? laneScale(op, view.mapAcross) : axisScale(op, view.mapUp);
    const plot = new Plot(section, op.axes.length > 1 ? 340 : 370,
                          'The winner or prediction at each shape', across, up);
    const decided = op.decisions.filter(decision => decision.choice !== null);
    const {points, radius, fullest} = spreadOverCells(plot, decided, across, up);
    for (const point of points) point.style = op.styleOf(point.decision.choice);
    const kindOf = ({decision}) => decision.prediction !== null   ? 'predicted'
                                   : decision.verdict === 'clear' ? 'clear'
                                                                  : 'unsure';
    const {predicted = [], clear = [], unsure = []} = Object.fromEntries(groupBy(points, kindOf));
    // The few raced shapes must stand out from a crowd of predicted ones.
    const isMixed = predicted.length > 0,
          racedRadius = isMixed && clear.length < 500 ? Math.max(4.5, radius) : radius;
    const small = Math.max(2.6, 0.8 * radius);
    const ring = rings([], 0, 'ring');
    plot.add(styledMarks(thinned(predicted, 1.5 * small), small, 'predicted'),
             styledMarks(clear, racedRadius, isMixed ? 'raced' : ''),
             styledMarks(unsure, racedRadius * 0.85, 'hollow'), ring);
    plot.watch(points, describeDecision, point => pick(point.decision));
    const plain = {...STYLES[0], name: SINGLED_STYLE.name};
    const kind = (all, size, look, text) =>
        all.length > 0 && {key: keyOf(marks(plain, KEY_CENTRE, size, look)), text};
    const kinds = legend(isMixed && kind(clear, 4.5, 'raced', 'raced'),
                         kind(unsure, 4, 'hollow', 'no clear win (hollow)'),
                         kind(predicted, 3, 'predicted', 'predicted (small and pale)'));
    const hints = [
        fullest > 1 && 'Shapes that share both coordinates lie side by side. ',
        'Pick a mark, or its row under Decisions, to see why.',
    ];
    const mark = decision => ring.setAttribute(
        'd', outline(CIRCLE, points.filter(point => point.decision === decision), racedRadius + 4));
    return {parts: [plot.element, winsLegend(op), kinds, note(hints)], mark};
}

function winsLegend(op) {
    const chosen = op.impls.filter(impl => impl.wins || impl.predictions);
    const rest = chosen.slice(STYLES.length);
    const tally = impls => {
        const total = (field, noun) => {
            const number = impls.reduce((sum, impl) => sum + impl[field], 0);
            return number > 0 ? [counted(number, noun)] : [];
        };
        return html('span', {class: 'note'}, ' ',
                    [...total('wins', 'win'), ...total('predictions', 'prediction')].join(', '));
    };
    return legend(
        chosen.slice(0, STYLES.length).map(impl => ({text: [op.label(impl.name), tally([impl])]})),
        rest.length > 0 &&
            {key: key(OTHER_STYLE), text: [counted(rest.length, 'other impl'), tally(rest)]});
}

function sentences({crossovers}) {
    return crossovers.length > 0 && [
        html('h3', {}, 'Crossovers'),
        html('ul', {class: 'sentences'}, crossovers.map(({text}) => html('li', {}, text))),
    ];
}

function drawWinners(view) {
    const section = byId('winners'), {op} = view;
    const predicts = op.impls.some(impl => impl.predictions);
    const heading = html('h2', {},
                         predicts ? 'Which impl wins or is predicted at which shape'
                                  : 'Which impl wins at which shape');
    if (!predicts && !op.impls[0]?.wins)
        return fill(section, heading, note('No shape has a winner.'));
    if (!op.axes.length) return fill(section, heading, winsLegend(op));

    view.mapAcross ??= op.axes[0];
    const others = op.axes.filter(axis => axis !== view.mapAcross);
    if (view.mapUp !== 'impl' && !others.includes(view.mapUp)) view.mapUp = others[0] ?? 'impl';
    const choices = axes => distinct(axes).map(axis => [axis, op.axisNames[axis]]);
    const setter = field => value => {
        view[field] = value;
        drawWinners(view);
    };
    const controls =
        html('div', {class: 'controls'},
             chooser('map-across', 'Across', choices(op.axes), view.mapAcross, setter('mapAcross')),
             chooser('map-up', 'Up', [...choices(others), ['impl', 'impl']], view.mapUp,
                     setter('mapUp')));
    view.map = winnersMap(section, view);
    view.map.mark(view.decision);
    fill(section, heading, op.axes.length > 1 && controls, view.map.parts, sentences(op));
}

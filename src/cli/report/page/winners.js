// Which impl wins at which shape: a map with a mark for each shape.

const MOST_LANES = 12, MOST_STEPS = 64, WIDEST_STEP = 16;

// A row for each of the impls that win most, in the order that they first win along the axis, and
// one for the rest.
function laneScale(op, axis) {
    const best = new Set(op.impls.slice(0, MOST_LANES).map(impl => impl.name));
    const decided = op.decisions.filter(each => each.winner !== null);
    decided.sort((a, b) => compare(a.shape[axis], b.shape[axis]));
    const valueOf = ({winner}) => best.has(winner) ? winner : null;
    const lanes = [...new Set(decided.map(valueOf))].sort((a, b) => (b === null) - (a === null));
    const text = lane => lane === null ? 'others' : shortened(printable(lane), 18);
    return {...stepScale(lanes, text), valueOf, title: 'winner'};
}

// Equal steps suit a grid of shapes, and true sizes a cloud of them.
function axisScale(op, axis) {
    const valueOf = decision => decision.shape[axis], sizes = distinct(op.decisions.map(valueOf));
    const scale = sizes.length > MOST_STEPS ? sizeScale(sizes) : stepScale(sizes);
    return {...scale, valueOf, title: axisName(axis)};
}

// Shapes that differ only in other integers share a cell, where they lie in order, as text does.
function spreadOverCells(plot, decisions, across, up) {
    const cells = groupBy(decisions, each => `${across.valueOf(each)} ${up.valueOf(each)}`);
    const fullest = extent([...cells.values()].map(cell => cell.length))[1];
    const width = plot.width / across.ticks.length, height = plot.height / up.ticks.length;
    const stepFor = columns =>
        Math.min(0.9 * width / columns, 0.9 * height / Math.ceil(fullest / columns));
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
    return {points, radius: Math.max(1.7, 0.38 * step, fullest > 2 ? 0 : roomy), fullest};
}

function describeDecision({decision}) {
    const margin = decision.margin > 0 ? `, margin ${ratio(decision.margin)}` : '';
    return [
        html('b', {}, decision.text),
        [named(decision.winner), `: ${duration(decision.estimate_ns)}`],
        verdictOf(decision) + margin,
    ];
}

function winnersMap(section, view) {
    const {op} = view;
    const across = axisScale(op, view.mapAcross);
    const up = view.mapUp === 'winner' ? laneScale(op, view.mapAcross) : axisScale(op, view.mapUp);
    const plot =
        new Plot(section, op.axes.length > 1 ? 340 : 370, 'The winner at each shape', across, up);
    const decided = op.decisions.filter(decision => decision.winner !== null);
    const {points, radius, fullest} = spreadOverCells(plot, decided, across, up);
    for (const point of points) point.style = op.styleOf(point.decision.winner);
    const isUnsure = ({decision}) => decision.verdict !== 'clear';
    plot.add(styledMarks(points.filter(point => !isUnsure(point)), radius),
             styledMarks(points.filter(isUnsure), radius * 0.85, 'hollow'),
             rings(points.filter(point => point.decision === view.decision), radius + 4, 'ring'));
    plot.watch(points, describeDecision, point => pick(point.decision));
    const hints = [
        points.some(isUnsure) && 'A hollow mark is no clear win. ',
        fullest > 1 && 'Shapes that share both coordinates lie side by side. ',
        'Pick a mark to see its race.',
    ];
    return [plot.element, winsLegend(op), note(hints)];
}

function winsLegend(op) {
    const winners = op.impls.filter(impl => impl.wins);
    const rest = winners.slice(STYLES.length);
    const wins = number => html('span', {class: 'note'}, ` ${counted(number, 'win')}`);
    const restWins = rest.reduce((sum, impl) => sum + impl.wins, 0);
    return legend(
        winners.slice(0, STYLES.length)
            .map(impl => ({text: [op.label(impl.name), wins(impl.wins)]})),
        rest.length > 0 &&
            {key: key(OTHER_STYLE), text: [counted(rest.length, 'other impl'), wins(restWins)]});
}

function drawWinners(view) {
    const section = byId('winners'), {op} = view;
    const heading = html('h2', {}, 'Which impl wins at which shape');
    if (!op.impls[0]?.wins) return fill(section, heading, note('No shape has a winner.'));
    if (!op.axes.length) return fill(section, heading, winsLegend(op));

    view.mapAcross ??= op.axes[0];
    const others = op.axes.filter(axis => axis !== view.mapAcross);
    if (view.mapUp !== 'winner' && !others.includes(view.mapUp))
        view.mapUp = op.shapeCount > 12 ? others[0] ?? 'winner' : 'winner';
    const choices = axes => distinct(axes).map(axis => [axis, axisName(axis)]);
    const setter = field => value => {
        view[field] = value;
        drawWinners(view);
    };
    const controls =
        html('div', {class: 'controls'},
             chooser('map-across', 'Across', choices(op.axes), view.mapAcross, setter('mapAcross')),
             chooser('map-up', 'Up', [...choices(others), ['winner', 'winner']], view.mapUp,
                     setter('mapUp')));
    fill(section, heading, op.axes.length > 1 && controls, winnersMap(section, view));
}

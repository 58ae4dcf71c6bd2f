// What is shown: one op, one of its decisions, and the reader's choices in each chart.

const MOST_OP_BUTTONS = 12;

let view = null;

function drawCharts() {
    drawWinners(view);
    drawSize(view);
    drawRace(view);
    drawSearches(view);
}

function pick(decision) {
    view.decision = decision;
    if (typeof view.axis === 'number') view.held = heldText(decision, view.axis);
    view.table.mark(decision);
    view.map?.mark(decision);
    drawSize(view);
    drawRace(view);
    drawSearches(view);
    // In one column the race lies below the table, out of sight.
    if (byId('race').offsetTop > byId('shapes').offsetTop) byId('race').scrollIntoView();
}

// What most needs a look.
function firstDecision({decisions}) {
    return decisions.find(each => each.wrong_pick) ?? decisions.find(each => each.failed) ??
           decisions.reduce((a, b) => compare(b.shape, a.shape) < 0 ? b : a);
}

function showOp(op, decision = firstDecision(op), warning = null) {
    op.prepare();
    view = {op, decision, warning, verdict: null, singled: null, relative: false};
    const chosen = ops.indexOf(op);
    byId('ops').querySelectorAll('button').forEach(
        (button, i) => button.setAttribute('aria-pressed', i === chosen));
    if (byId('op-chooser')) byId('op-chooser').selectedIndex = chosen;
    for (const id of ['winners', 'size', 'shapes', 'race']) byId(id).hidden = false;
    // One shape has no map and no sizes, and a prediction has no measured time.
    const predicts = op.impls.some(impl => impl.predictions);
    byId('size').hidden =
        op.axes.length === 0 || (predicts && !sizeAxes(op, timedDecisions(op)).length);
    byId('winners').classList.toggle('wide', byId('size').hidden);
    drawShapes(view);
    view.table.mark(decision);
    drawCharts();
}

function drawOps() {
    const button = op => html('button', {click: () => showOp(op)}, named(opTitle(op)),
                              ` \u00b7 ${count(op.decisions.length)}`);
    const menu = () =>
        chooser('op-chooser', 'Op ', ops.map(op => [op, opTitle(op)]), ops[0], showOp);
    fill(byId('ops'), ops.length > MOST_OP_BUTTONS ? menu() : ops.map(button),
         ops.length === 0 && note('There are no decisions.'));
}

drawTotals();
drawStress();
drawWarnings();
drawShares();
drawEnvironment();
drawOps();
if (ops.length) {
    showOp(ops.reduce((a, b) => b.decisions.length > a.decisions.length ? b : a));
    let width = byId('race').clientWidth;
    new ResizeObserver(() => {
        if (width === byId('race').clientWidth) return;
        width = byId('race').clientWidth;
        requestAnimationFrame(drawCharts);
    }).observe(byId('race'));
}

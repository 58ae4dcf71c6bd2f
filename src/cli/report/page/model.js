// The data that page_data.c writes. The index is parsed at once, and a decision's detail when
// shown.

const report = JSON.parse(byId('index').textContent);

report.decisions.forEach((decision, id) => {
    decision.id = id;
    decision.text = `{${decision.shape.join(', ')}}`;
    decision.prediction ??= null;
    decision.choice = decision.winner ?? decision.prediction;
    // They come as strings, since a number holds only 53 bits.
    decision.shape = decision.shape.map(BigInt);
});

// Calls back with each impl's name, state and estimate, best first.
function forEachImpl({impls}, visit) {
    for (let i = 0; i < impls.length; i += 3)
        visit(report.words[impls[i]], report.words[impls[i + 1]], impls[i + 2]);
}

function detailOf(decision) {
    const detail = JSON.parse(byId(`detail-${decision.id}`).textContent), impls = [];
    forEachImpl(decision, (name, state, estimate_ns) => {
        const [samples, reason, predicted_ns] = detail.impls[impls.length];
        impls.push({name, state, estimate_ns, predicted_ns, samples, reason});
    });
    return {...detail, impls};
}

function stateOf(decision, impl) {
    let found = null;
    forEachImpl(decision, (name, state) => {
        if (name === impl) found = state;
    });
    return found;
}

const verdictOf = decision => decision.wrong_pick ? 'wrong pick'
                              : decision.failed   ? 'failed'
                                                  : decision.verdict;

// One op on one device.
class Op {
    constructor(decisions) {
        this.decisions = decisions;
        this.name = decisions[0].op;
        this.device = report.words[decisions[0].device];
        this.rank = decisions[0].shape.length;
        this.axisNames = report.words[decisions.at(-1).names].split(',');
    }

    // Left until the op is shown.
    prepare() {
        if (this.impls) return;
        const impls = new Map();
        for (const decision of this.decisions) {
            forEachImpl(decision, (name, state, ns) => {
                if (!impls.has(name)) impls.set(name, {name, wins: 0, predictions: 0, merit: 0});
                const impl = impls.get(name);
                impl.wins += name === decision.winner;
                impl.predictions += name === decision.prediction;
                impl.merit += ns > 0 ? decision.estimate_ns / ns : 0;
            });
        }
        const chosen = impl => impl.wins + impl.predictions;
        this.impls = [...impls.values()].sort((a, b) => chosen(b) - chosen(a) || b.merit - a.merit);
        this.styles =
            new Map(this.impls.slice(0, STYLES.length).map((x, i) => [x.name, STYLES[i]]));
        this.crossovers = report.crossovers.filter(({op, device, shape}) =>
                                                       op === this.name && device === this.device &&
                                                       shape.length === this.rank);
        // The places in a shape that vary, first those that fill most of a logarithmic axis.
        const variety = this.decisions[0].shape.map((_, axis) => {
            const sizes = new Set(this.decisions.map(decision => decision.shape[axis]));
            return [new Set([...sizes].map(size => Math.round(4 * logOf(size)))).size, sizes.size];
        });
        this.axes = [...variety.keys()].filter(axis => variety[axis][1] > 1);
        this.axes.sort((a, b) => compare(variety[b], variety[a]));
    }

    // Only the best impls have a style of their own; one more can be singled out.
    styleOf(name, singled) {
        return this.styles.get(name) ?? (name === singled ? SINGLED_STYLE : OTHER_STYLE);
    }

    label(name, singled) {
        return name === null
                   ? NONE
                   : html('span', {class: 'label'}, key(this.styleOf(name, singled)), named(name));
    }
}

const opKey = decision => `${decision.device} ${decision.shape.length} ${decision.op}`;
const ops = [...groupBy(report.decisions, opKey).values()].map(decisions => new Op(decisions));
const devices = [...new Set(ops.map(op => op.device))];
const opTitle = op => devices.length > 1 ? `${op.name} on ${op.device}` : op.name;

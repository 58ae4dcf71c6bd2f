// One decision: its samples over time, its impls, and how far it can be trusted.

function samplesOf(detail) {
    return detail.samples.map(([impl, at, ns, stalled, runs, quality, warmup], i) => {
        const name = detail.impls[impl].name;
        return {name, at, ns, stalled, runs, warmup, quality: report.words[quality], trial: i + 1};
    });
}

function describeSample(sample) {
    return [
        html('b', {}, named(sample.name)),
        `trial ${sample.trial}${sample.warmup ? ', a warmup' : ''}: ${duration(sample.ns)}`,
        sample.runs > 1 && `the mean of ${count(sample.runs)} runs`,
        sample.quality === 'stalled' ? `disturbed: stalled for ${duration(sample.stalled)}`
                                     : sample.quality,
    ];
}

function raceAxis(samples, byTime) {
    const last = samples.at(-1), most = byTime ? Math.max(1, last.at) : Math.max(2, last.trial);
    const steps = roundSteps(0, most).filter(value => byTime || Number.isInteger(value));
    const text = value => byTime && value ? duration(value, fewDigits) : count(value);
    const scale = linearScale(0, most, steps.map(value => [value, text(value)]));
    return {...scale, title: byTime ? 'time spent in trials' : 'trial'};
}

function raceChart(section, view, samples) {
    const {op, decision} = view;
    const isTimed = sample => sample.quality !== 'impossible' && sample.ns > 0;
    const charged = sample => sample.stalled < sample.ns ? sample.ns - sample.stalled : sample.ns;
    const times = samples.filter(isTimed).flatMap(sample => [sample.ns, charged(sample)]);
    // One slow trial would squeeze the rest of a time axis into a corner.
    const longest = extent(samples.map(sample => sample.ns * sample.runs))[1];
    const byTime = view.byTime ?? longest < samples.at(-1).at / 4;
    const plot =
        new Plot(section, 260, 'The samples of the race, in order', raceAxis(samples, byTime),
                 {...timeScale(times.length ? times : [1]), title: 'time per run'});
    for (const sample of samples) {
        sample.x = plot.x(byTime ? sample.at : sample.trial);
        sample.y = isTimed(sample) ? plot.y(sample.ns) : plot.bottom - 4;
        sample.style = op.styleOf(sample.name, decision.winner);
    }
    const timed = samples.filter(isTimed), untimed = samples.filter(sample => !isTimed(sample));
    const warmups = timed.filter(sample => sample.warmup);
    const disturbed = timed.filter(sample => sample.quality === 'stalled');
    const radius = samples.length > 400 ? 2.4 : 3.6;
    const stems = disturbed.map(each => `M${spot(each.x, each.y)}V${plot.y(charged(each))}m-3,0h6`);
    plot.add(svg('path', {class: 'flags stalls', d: stems.join('')}),
             styledMarks(warmups, radius, 'hollow'),
             styledMarks(timed.filter(sample => !sample.warmup), radius),
             rings(disturbed, radius + 3.5, 'flags disturbed'), crosses(untimed, 'flags untimed'));
    plot.watch(samples, describeSample);

    const raced = new Set(samples.map(sample => sample.name));
    const names = op.impls.map(impl => impl.name).filter(name => raced.has(name));
    const plain = {...STYLES[0], name: SINGLED_STYLE.name};
    const kinds = [
        warmups.length > 0 && {
            key: keyOf(marks(plain, KEY_CENTRE, 4, 'hollow')),
            text: `${count(warmups.length)} warmup (hollow)`
        },
        disturbed.length > 0 && {
            key: keyOf(rings(KEY_CENTRE, 6.5, 'flags')),
            text: `${count(disturbed.length)} disturbed (the stem is the stall)`,
        },
        untimed.length > 0 && {
            key: keyOf(crosses(KEY_CENTRE, 'flags')),
            text: `${count(untimed.length)} with no usable time`
        },
    ];
    const onChoice = value => {
        view.byTime = value;
        drawRace(view);
    };
    return [
        html(
            'div', {class: 'controls corner'},
            chooser('race-across', 'Across', [[true, 'time'], [false, 'trial']], byTime, onChoice)),
        plot.element,
        legend(implItems(op, names, decision.winner)),
        legend(kinds),
    ];
}

function implTable({op, decision}, impls) {
    const label = impl => op.label(impl.name, decision.choice);
    const time = impl => impl.predicted_ns || impl.estimate_ns;
    const best =
        impls.find(impl => impl.name === decision.prediction)?.predicted_ns ?? decision.estimate_ns;
    const behind = impl => best > 0 ? time(impl) / best : 0;
    // A tilde marks what is predicted.
    const figures = (title, valueOf, format) => ({
        ...numberColumn(title, valueOf),
        cell: impl => (impl.predicted_ns > 0 ? '~' : '') + format(valueOf(impl)),
    });
    // Where the state says nothing of the cause, the reason does.
    const isPlain = impl => ['winner', 'slower', 'tied', 'unsupported'].includes(impl.state);
    const state = impl =>
        html('span', {title: impl.reason}, impl.state,
             !isPlain(impl) && impl.reason && html('div', {class: 'note'}, impl.reason));
    const columns = [
        textColumn('Impl', impl => impl.name, label),
        figures(decision.prediction === null ? 'Time' : 'Predicted', time, duration),
        figures('Ratio', behind, ratio),
        numberColumn('Samples', impl => impl.samples, count),
        {...textColumn('State', impl => impl.state, state), kind: 'prose'},
    ];
    return new Table(columns, 8).show(impls);
}

function conditions(decision, detail) {
    const {validity} = detail;
    const known = (value, format) => value === undefined || value === '' ? null : format(value);
    const rate = (value, most, unit) =>
        value > 0 && amount(value, unit) + (most > 0 ? ` (ceiling ${amount(most, unit)})` : '');
    return facts([
        ['Device', report.words[decision.device]],
        ['File', report.files[decision.file].path],
        ['Source', detail.source],
        ['Clock', detail.clock],
        ['Output', validity.verified ? 'verified against the reference' : 'unverified'],
        ['Caches', detail.samples.length > 0 && (validity.flushed ? 'flushed' : 'warm')],
        ['Throughput', rate(validity.flops_per_s, validity.most_flops_per_s, 'FLOP/s')],
        ['Bandwidth', rate(validity.bytes_per_s, validity.most_bytes_per_s, 'B/s')],
        ['First call', known(validity.first_call_ns, duration)],
        ['Disturbed samples', known(validity.disturbed_share, percent)],
        ['Winner\'s drift', known(validity.winner_drift, percent)],
        ['Reference\'s drift', known(validity.reference_drift, percent)],
        ['Throttled by a quota', known(validity.throttled_ns, ns => ns ? duration(ns) : 'no')],
        ['Load', known(validity.load, threeDigits)],
        ['Governor', known(validity.governor, String)],
        ['GPU clock', known(validity.gpu_clock_mhz, value => `${fewDigits(value)} MHz`)],
        [
            'GPU temperature',
            known(validity.gpu_temperature_c, value => `${fewDigits(value)} \u00b0C`)
        ],
        ['GPU power', known(validity.gpu_power_w, value => `${fewDigits(value)} W`)],
        ['GPU throttling', known(validity.gpu_throttle, String)],
    ]);
}

function drawRace(view) {
    const section = byId('race'), {op, decision} = view;
    const detail = detailOf(decision), samples = samplesOf(detail);
    const reason = detail.impls.find(impl => impl.name === decision.choice)?.reason;
    const alert = (kind, text) => html('p', {class: 'alert'}, html('b', {}, kind), ' ', text);
    const absence = decision.prediction === null
                        ? `There are no samples. The decision's source: ${detail.source}.`
                        : 'This shape has not raced. Its times are what the op\'s model predicts.';
    const toggle = event => view.showsConditions = event.target.open;
    fill(section,
         html('h2', {}, decision.prediction === null ? 'Race of ' : 'Prediction for ',
              named(op.name), ` ${decision.text}`,
              decision.label !== null && [', ', named(decision.label)]),
         html('p', {id: 'outcome'}, verdictLabel(decision), ' ',
              decision.choice !== null &&
                  [op.label(decision.choice, decision.choice), reason && `: ${reason}`]),
         detail.failure !== null && alert('\u2717 failed', detail.failure),
         detail.warnings.map((text, i) => alert(`\u26a0 ${decision.warnings[i]}`, text)),
         samples.length ? raceChart(section, view, samples) : note(absence),
         detail.impls.length > 0 && implTable(view, detail.impls),
         html('details', {open: view.showsConditions ? '' : null, toggle},
              html('summary', {}, 'Throughput and conditions'), conditions(decision, detail)));
}

// The searches behind the decision that is shown.

function searchChart(section, {space, times_ns, best_ns, points}) {
    const tried = times_ns.map((ns, i) => ({ns, number: i + 1}));
    const timed = tried.filter(({ns}) => ns > 0);
    if (!timed.length) return note('No point worked.');
    const ticks = roundSteps(0, Math.max(points, 4)).map(number => [number, count(number)]);
    const plot = new Plot(section, 240, `The best time against the points tried in ${space}`,
                          {...linearScale(0, Math.max(points, 4), ticks), title: 'points tried'},
                          {...timeScale(timed.map(({ns}) => ns)), title: 'time'});
    for (const each of tried)
        Object.assign(each, {x: plot.x(each.number), y: each.ns > 0 ? plot.y(each.ns) : plot.top});
    const steps = best_ns.map(([number, ns], i) => i ? `H${plot.x(number)}V${plot.y(ns)}`
                                                     : `M${spot(plot.x(number), plot.y(ns))}`);
    const line = d => svg('path', {class: 'line series-0', d});
    const lost = tried.filter(({ns}) => !(ns > 0));
    plot.add(marks(OTHER_STYLE, timed, 4), crosses(lost, 'line series-1'),
             line(`${steps.join('')}H${plot.x(points)}`));
    plot.watch(tried, ({number, ns}) => [`point ${number}`, ns > 0 ? duration(ns) : 'ruled out']);
    return [
        plot.element,
        legend({key: keyOf(line('M0,8H16')), text: 'the best so far'},
               {key: key(OTHER_STYLE), text: 'a point'},
               lost.length > 0 &&
                   {key: keyOf(crosses(KEY_CENTRE, 'line series-1')), text: 'ruled out'}),
    ];
}

function parameterTable({parameters}) {
    const columns = [
        {title: 'Parameter', kind: 'wraps', cell: row => named(row.name)},
        {title: 'Mattered', cell: ({share}) => [percent(share), html('progress', {value: share})]},
        {title: 'Best value', cell: row => row.best ?? NONE},
    ];
    const table = new Table(columns, 16);
    table.show(parameters);
    return table.element;
}

function drawSearches({decision}) {
    const section = byId('search'), {searches = []} = detailOf(decision);
    section.hidden = !searches.length;
    const account = each =>
        `${counted(each.points, 'point')} in ${duration(each.spent_ns)}: ${count(each.failed)} ` +
        `failed, ${count(each.crashed)} crashed or hung, ${count(each.wrong)} wrong.`;
    fill(section,
         searches.map(
             each => [html('h2', {}, 'Search of ', named(each.space), ` for ${decision.text}`),
                      note(account(each)), searchChart(section, each), parameterTable(each)]));
}

// Each impl has a colour and a figure, so that neither is needed to tell them apart.

// The corners of a polygon around the origin, whose radii repeat.
function corners(number, turn, ...radii) {
    return Array.from({length: number}, (_, i) => {
        const angle = 2 * Math.PI * (i + turn) / number, radius = radii[i % radii.length];
        return [radius * Math.sin(angle), -radius * Math.cos(angle)];
    });
}

const CIRCLE = corners(14, 0, 1);
const FIGURES = [
    CIRCLE,
    corners(4, 0.5, 1.25),
    corners(3, 0, 1.35),
    corners(4, 0, 1.3),
    corners(3, 0.5, 1.35),
    corners(8, 0, 1.5, 0.55),
    corners(3, 0.75, 1.35),
    corners(3, 0.25, 1.35),
];
const STYLES = FIGURES.map((figure, i) => ({figure, name: `series-${i}`}));
const SINGLED_STYLE = {
    figure: corners(10, 0, 1.5, 0.65),
    name: 'series-singled'
};
const OTHER_STYLE = {
    figure: corners(8, 0, 0.65),
    name: 'series-other'
};

const spot = (x, y) => `${Math.round(x * 10) / 10},${Math.round(y * 10) / 10}`;

// One path for all the points, so that thousands cost one element.
function outline(figure, points, radius) {
    const steps =
        figure.slice(1).map(([x, y], i) => `${((x - figure[i][0]) * radius).toFixed(2)},` +
                                           `${((y - figure[i][1]) * radius).toFixed(2)}`);
    const [left, top] = figure[0], rest = `l${steps.join(' ')}z`;
    return points.map(({x, y}) => `M${spot(x + left * radius, y + top * radius)}${rest}`).join('');
}

function marks(style, points, radius, kind = '') {
    const d = outline(style.figure, points, radius);
    return svg('path', {class: `marks ${style.name} ${kind}`, d});
}

// Points have a `style`. The grey ones go underneath.
function styledMarks(points, radius, kind = '') {
    const groups = groupBy(points, point => point.style);
    const order = [OTHER_STYLE, ...[...STYLES].reverse(), SINGLED_STYLE];
    return order.filter(style => groups.has(style))
        .map(style => marks(style, groups.get(style), radius, kind));
}

function rings(points, radius, kind) {
    return svg('path', {class: kind, d: outline(CIRCLE, points, radius)});
}

function crosses(points, kind) {
    const d = points.map(({x, y}) => `M${spot(x - 4, y - 4)}l8,8m0,-8l-8,8`).join('');
    return svg('path', {class: kind, d});
}

const KEY_CENTRE = [{x: 8, y: 8}];
const keyOf = (...parts) => svg('svg', {class: 'key', width: 16, height: 16}, parts);
const key = style => keyOf(marks(style, KEY_CENTRE, 4.5));

// Items that are false are left out.
function legend(...items) {
    const shown = items.flat().filter(Boolean);
    return html('ul', {class: 'legend'}, shown.map(item => html('li', {}, item.key, item.text)));
}

// The impls that have a style, and a count of the rest.
function implItems(op, names, singled) {
    const styled = names.filter(name => op.styleOf(name, singled) !== OTHER_STYLE);
    const rest = names.length - styled.length;
    return [
        ...styled.map(name => ({text: op.label(name, singled)})),
        rest > 0 && {key: key(OTHER_STYLE), text: counted(rest, 'other impl')},
    ];
}

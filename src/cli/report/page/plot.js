// Scales, axes, and finding the point under the pointer. A scale has `place(value)`, from 0 to 1,
// and `ticks`, each a [value, text] pair.

const CHARACTER_WIDTH = 7;

// Values may be BigInts, whose differences are taken before anything is rounded.
function linearScale(least, most, ticks) {
    const span = Number(most - least);
    return {place: value => span ? Number(value - least) / span : 0.5, ticks};
}

function logScale(least, most, ticks) {
    const log = value => Math.log(Number(value));
    return {place: value => (log(value) - log(least)) / (log(most) - log(least)), ticks};
}

function roundSteps(least, most) {
    const decade = 10 ** Math.floor(Math.log10((most - least) / 4));
    const step = decade * [1, 2, 5, 10].find(factor => (most - least) / (decade * factor) <= 6);
    const first = Math.ceil(least / step);
    return Array.from({length: 7}, (_, i) => (first + i) * step).filter(value => value <= most);
}

// A log scale with round ticks, for numbers above 0.
function measureScale(values, format) {
    let [least, most] = extent(values);
    [least, most] = [least / 1.05, most * 1.05];
    const decades = Math.log10(most / least), ticks = [];
    const factors = decades > 3 ? [1] : decades > 1.2 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
    for (let power = Math.floor(Math.log10(least)); 10 ** power <= most; power++)
        ticks.push(...factors.map(factor => factor * 10 ** power));
    const within = decades < 0.5 ? roundSteps(least, most)
                                 : ticks.filter(value => value >= least && value <= most);
    return logScale(least, most, within.map(value => [value, format(value)]));
}

const timeScale = values => measureScale(values, ns => duration(ns, fewDigits));

// For a shape's integers, in order. The ticks are those integers.
function sizeScale(sizes) {
    const least = sizes[0], most = sizes.at(-1), ticks = sizes.map(size => [size, String(size)]);
    const isWide = least > 0 && Number(most) >= 8 * Number(least);
    return (isWide ? logScale : linearScale)(least, most, ticks);
}

// Gives each value an equal step.
function stepScale(values, textOf = String) {
    const places = new Map(values.map((value, i) => [value, (i + 0.5) / values.length]));
    return {place: value => places.get(value), ticks: values.map(value => [value, textOf(value)])};
}

// Drops the ticks that would run into the one before.
function spaced(scale, length, roomFor) {
    let end = -Infinity;
    return scale.ticks.filter(([value, text]) => {
        const at = scale.place(value) * length, half = roomFor(text) / 2;
        if (at - half < end) return false;
        end = at + half;
        return true;
    });
}

// Of points in order from the left, those that are at least `gap` from the last one kept.
function apart(points, gap) {
    let last = -Infinity;
    return points.filter(({x}) => {
        const isKept = x - last >= gap;
        if (isKept) last = x;
        return isKept;
    });
}

const textWidth = text => printable(text).length * CHARACTER_WIDTH;

function showTooltip(event, lines) {
    const tooltip = fill(byId('tooltip'), lines.filter(Boolean).map(line => html('div', {}, line)));
    tooltip.hidden = false;
    tooltip.style.left = '0';
    const {offsetWidth: width, offsetHeight: height} = tooltip;
    tooltip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - width - 20))}px`;
    const above = event.clientY - height - 12;
    tooltip.style.top = `${above > 0 ? above : event.clientY + 20}px`;
}

class Plot {
    // As wide as the inside of `section`. `across` and `up` are scales with a `title`.
    constructor(section, height, description, across, up) {
        const width = Math.max(240, section.clientWidth - 32), inset = 10;
        this.top = 24;
        this.bottom = height - 38;
        this.height = this.bottom - this.top - 2 * inset;
        const upTicks = spaced(up, this.height, () => 16);
        this.left = 8 + Math.max(30, ...upTicks.map(([, text]) => textWidth(text)));
        this.width = width - this.left - 2 * inset;
        this.x = value => this.left + inset + across.place(value) * this.width;
        this.y = value => this.bottom - inset - up.place(value) * this.height;
        const acrossTicks = spaced(across, this.width, text => textWidth(text) + 16);

        const lines = [
            ...upTicks.map(([value]) => `M${spot(this.left, this.y(value))}H${width}`),
            ...acrossTicks.map(([value]) => `M${spot(this.x(value), this.top)}V${this.bottom}`),
        ];
        const label = (x, y, anchor, text) => svg('text', {x, y, 'text-anchor': anchor}, text);
        const inside = (x, half) => Math.max(half, Math.min(x, width - half));
        this.element = svg(
            'svg', {
                class: 'plot',
                width,
                height,
                viewBox: `0 0 ${width} ${height}`,
                role: 'img',
                'aria-label': description
            },
            svg('path', {class: 'grid', d: lines.join('')}),
            upTicks.map(([value, text]) => label(this.left - 6, this.y(value) + 4, 'end', text)),
            acrossTicks.map(([value, text]) => label(inside(this.x(value), textWidth(text) / 2),
                                                     this.bottom + 14, 'middle', text)),
            label(0, 11, 'start', `\u2191 ${up.title}`),
            label(width, height - 6, 'end', `${across.title} \u2192`));
    }

    add(...parts) {
        append(this.element, parts);
    }

    // `describe(point)` gives the tooltip's lines.
    watch(points, describe, onPick = null) {
        const ring = svg('path', {class: 'ring'});
        const nearest = event => {
            const box = this.element.getBoundingClientRect();
            const zoom = this.element.viewBox.baseVal.width / box.width;
            const x = (event.clientX - box.left) * zoom, y = (event.clientY - box.top) * zoom;
            let best = null, least = 24 ** 2;
            for (const point of points) {
                const distance = (point.x - x) ** 2 + (point.y - y) ** 2;
                if (distance < least) [best, least] = [point, distance];
            }
            return best;
        };
        const hover = (event, point) => {
            ring.setAttribute('d', outline(CIRCLE, point ? [point] : [], 7));
            this.element.style.cursor = point && onPick ? 'pointer' : '';
            byId('tooltip').hidden = true;
            if (point) showTooltip(event, describe(point));
        };
        configure(this.element, {
            pointermove: event => hover(event, nearest(event)),
            pointerleave: event => hover(event, null),
            click: event => {
                const point = nearest(event);
                hover(event, onPick ? null : point);
                if (point) onPick?.(point);
            },
        },
                  [ring]);
    }
}

// Builds elements. Text reaches the page only through here, and only ever as text.

const UNPRINTABLE = /[\u0000-\u001f\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

// Spells out the codes that would be invisible, or would reorder the text around them.
function printable(text) {
    const spell = code => '\\u' + code.charCodeAt(0).toString(16).padStart(4, '0');
    return String(text).replace(UNPRINTABLE, spell);
}

// Children are nodes, text or lists of them; null and false are left out.
function append(parent, ...children) {
    for (const child of children.flat(Infinity)) {
        if (child !== null && child !== undefined && child !== false)
            parent.append(child instanceof Node ? child : printable(child));
    }
    return parent;
}

function fill(parent, ...children) {
    parent.replaceChildren();
    return append(parent, children);
}

function configure(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === 'function')
            node.addEventListener(name, value);
        else if (value !== null && value !== undefined)
            node.setAttribute(name, printable(value));
    }
    return append(node, children);
}

// An attribute whose value is a function is an event's listener.
function html(tag, attributes = {}, ...children) {
    return configure(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
    const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
    return configure(node, attributes, children);
}

const byId = id => document.getElementById(id);
const note = (...text) => html('p', {class: 'note'}, text);

// A user's name: cut short if long, and unable to reorder its neighbours.
const named = name => html('bdi', {title: name}, name);

// Pairs whose value is null or false are left out.
function facts(pairs) {
    const known = pairs.filter(([, value]) => value !== null && value !== false);
    return html('dl', {},
                known.map(([name, value]) => [html('dt', {}, name), html('dd', {}, value)]));
}

// `choices` are [value, text] pairs. The listener gets the value.
function chooser(id, label, choices, current, onChoice) {
    const select = html('select', {id}, choices.map(([, text]) => html('option', {}, text)));
    select.selectedIndex = Math.max(0, choices.findIndex(([value]) => value === current));
    select.addEventListener('change', () => {
        onChoice(choices[select.selectedIndex][0]);
        // The listener may have drawn the control anew.
        byId(id)?.focus({preventScroll: true});
    });
    return html('label', {}, label, select);
}

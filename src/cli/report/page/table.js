// A table that sorts and pages. Only the rows of one page exist as elements.

class Table {
    // A column has `title`, `cell(row)`, and perhaps `order(row)` and `kind`, a class.
    constructor(columns, pageSize, onPick = null) {
        this.columns = columns.filter(Boolean);
        this.pageSize = pageSize;
        this.onPick = onPick;
        this.page = 0;
        this.headings = this.columns.map(column => this.heading(column));
        this.body = html('tbody');
        this.range = html('span', {class: 'note', role: 'status'});
        this.turners = [
            this.turner('First page', '\u00ab', () => 0),
            this.turner('Previous page', '\u2039', () => this.page - 1),
            this.turner('Next page', '\u203a', () => this.page + 1),
            this.turner('Last page', '\u00bb', () => this.lastPage()),
        ];
        this.pager = html('div', {class: 'pager'}, this.range, this.turners);
        const table =
            html('table', {}, html('thead', {}, html('tr', {}, this.headings)), this.body);
        this.element = html('div', {}, html('div', {class: 'scroller'}, table), this.pager);
    }

    heading(column) {
        const click = () => {
            this.direction = this.sorted === column ? -this.direction : 1;
            this.sorted = column;
            this.show(this.given);
        };
        const title = column.order ? html('button', {class: 'plain', click}) : html('span');
        return html('th', {scope: 'col', class: column.kind}, title);
    }

    turner(name, sign, pageOf) {
        const click = () => {
            this.page = pageOf();
            this.draw();
        };
        return html('button', {'aria-label': name, title: name, click}, sign);
    }

    lastPage() {
        return Math.max(0, Math.ceil(this.rows.length / this.pageSize) - 1);
    }

    show(rows) {
        this.given = this.rows = rows;
        if (this.sorted) {
            const keyed = rows.map(row => [this.sorted.order(row), row]);
            keyed.sort((a, b) => this.direction * compare(a[0], b[0]));
            this.rows = keyed.map(([, row]) => row);
        }
        this.page = 0;
        this.draw();
        return this.element;
    }

    // Marks a row, and turns to its page.
    mark(row) {
        const hadFocus = this.body.contains(document.activeElement);
        this.marked = row;
        const place = this.rows.indexOf(row);
        if (place >= 0) this.page = Math.floor(place / this.pageSize);
        this.draw();
        if (hadFocus)
            this.body.querySelector('[aria-current] button')?.focus({preventScroll: true});
    }

    rowElement(row) {
        const cells = this.columns.map((column, i) => {
            // The button is the keyboard's way to pick the row.
            const cell = this.onPick && i === 0 ? html('button', {class: 'plain'}, column.cell(row))
                                                : column.cell(row);
            return html('td', {class: column.kind}, cell);
        });
        const picking = this.onPick ? {class: 'pickable', click: () => this.onPick(row)} : {};
        return html('tr', {...picking, 'aria-current': row === this.marked ? true : null}, cells);
    }

    draw() {
        this.columns.forEach((column, i) => {
            const [word, arrow] = this.sorted !== column ? ['none', '']
                                  : this.direction > 0   ? ['ascending', ' \u25b4']
                                                         : ['descending', ' \u25be'];
            this.headings[i].setAttribute('aria-sort', word);
            fill(this.headings[i].firstChild, column.title, arrow);
        });
        const first = this.page * this.pageSize, total = this.rows.length;
        const shown = this.rows.slice(first, first + this.pageSize);
        const last = first + shown.length;
        fill(this.body, shown.map(row => this.rowElement(row)));
        fill(this.range, total ? `${count(first + 1)}\u2013${count(last)} of ${count(total)}`
                               : 'Nothing matches');
        this.turners.forEach((button, i) => button.disabled = i < 2 ? first === 0 : last === total);
        this.pager.hidden = total > 0 && total <= this.pageSize;
    }
}

// A column of numbers, sorted by value.
function numberColumn(title, valueOf, format) {
    return {title, kind: 'number', order: valueOf, cell: row => format(valueOf(row))};
}

function textColumn(title, textOf, cell = row => named(textOf(row))) {
    return {title, order: textOf, cell};
}

// The panels of one kernel. `data` comes from study().

const NO_TIMES = "No trial has passed.";
const briefTime = microseconds => time(microseconds, brief);

function distribution(data) {
    if (!data.timed.length) return empty(NO_TIMES);
    const low = Math.min(...data.timed.map(device => device.best)) / 1.1;
    const high = Math.max(...data.timed.map(device => device.worst)) * 1.1;
    const most = Math.max(...data.timed.map(device => device.fastest.length));
    const bins = Math.min(64, 8 + Math.round(Math.sqrt(most)));
    const across = logAxis(low, high, briefTime), edge = bin => low * (high / low) ** (bin / bins);
    const shares = data.timed.map(device => {
        const counts = new Array(bins).fill(0);
        for (const trial of device.fastest) counts[Math.floor(across.place(device.time_us[trial]) * bins)]++;
        return counts.map(count => count / device.fastest.length);
    });
    const chart = frame("Distribution of times", across, shareAxis(Math.max(...shares.flat()) * 1.05, 5),
        {title: "time of a launch"});
    data.timed.forEach((device, i) => {
        const steps = shares[i].flatMap((share, bin) => [[edge(bin), share], [edge(bin + 1), share]]);
        const used = steps.slice(steps.findIndex(step => step[1]), steps.findLastIndex(step => step[1]) + 1);
        const outline = [[used[0][0], 0], ...used, [used[used.length - 1][0], 0]];
        chart.area(outline, device.color);
        chart.line(outline, device.color);
    });
    for (const device of data.timed)
        chart.dot(device.best, 0, device.color, `${device.name}: best ${time(device.best)}`, 4.5 + device.emphasis);
    return chart.node;
}

function progress(data) {
    if (!data.timed.length) return empty(NO_TIMES);
    const records = data.timed.map(device => {
        const steps = [];
        device.time_us.forEach((value, trial) => {
            if (value > 0 && !(value >= steps[steps.length - 1]?.[1])) steps.push([trial + 1, value]);
        });
        return steps;
    });
    const across = logAxis(1, Math.max(4, ...data.timed.map(device => device.count)), whole);
    across.ticks = across.ticks.filter(([trial]) => Number.isInteger(trial));
    const up = logAxis(Math.min(...data.timed.map(device => device.best)) / 1.1,
        Math.max(...records.map(steps => steps[0][1])) * 1.1, briefTime, 6);
    const chart = frame("Best time against trials", across, up, {title: "trials, in the order tried"});
    data.timed.forEach((device, i) => {
        const steps = records[i], [trial, best] = steps[steps.length - 1];
        chart.line(steps.flatMap(([at, value], j) => [[at, value], [steps[j + 1]?.[0] ?? device.count, value]]),
            device.color);
        chart.dot(trial, best, device.color, `${device.name}: ${time(best)} at trial ${whole(trial)}`, 4.5 + device.emphasis);
    });
    return chart.node;
}

function effectChart(data, parameter, statistic) {
    const chart = frame(`Effect of ${parameter.name}`, bandAxis(parameter.labels, 36), shareAxis(1, 2),
        {width: 280, height: 130, left: 38});
    const radius = parameter.labels.length > 10 ? 2.2 : 3.2;
    for (const device of data.timed) {
        const points = device.effects.get(parameter).levels
            .map((level, i) => [i, device.best / level[statistic]]).filter(point => point[1] > 0);
        chart.line(points, device.color);
        for (const [i, share] of points)
            chart.dot(i, share, device.color,
                `${device.name}, ${parameter.name} = ${parameter.labels[i]}: ${percent(share)}`,
                radius + device.emphasis);
    }
    const weights = data.timed.map(device => Math.round(100 * device.effects.get(parameter).weight));
    const low = Math.min(...weights), high = Math.max(...weights);
    const explained = html("span", {title: "of the variance of log time"},
        `explains ${low === high ? low : `${low}–${high}`}%`);
    return html("div", {}, html("h5", {}, parameter.name, explained), chart.node);
}

function effectsPanel(data) {
    const body = html("div");
    const show = position => body.replaceChildren(
        !data.timed.length ? empty(NO_TIMES) : !data.varying.length ? empty("No parameter varies.")
            : html("div", {class: "multiples"}, byWeight(data)
                .map(parameter => effectChart(data, parameter, ["best", "median"][position]))));
    show(0);
    return panel("Effect of each parameter",
        "Speed with each value, as a share of the device's best. Those that explain the most variance come first.",
        choice("Statistic", ["best trial", "median trial"], 0, show), body);
}

// Lightness rises with speed, so the map also reads in grey and without colour vision.
const heatColor = share => `oklch(${0.3 + 0.62 * share} ${0.09 + 0.08 * share} ${290 - 185 * share})`;

function heatChart(device, first, second) {
    const columns = first.labels.length, rows = second.labels.length;
    const cells = new Float64Array(columns * rows);
    for (const trial of device.fastest) {
        const column = levelOf(first, device, trial), row = levelOf(second, device, trial);
        if (column >= 0 && row >= 0) cells[row * columns + column] ||= device.time_us[trial];
    }
    const height = Math.min(300, 90 + 18 * rows), up = bandAxis(second.labels.map(() => ""), (height - 46) / 13);
    up.ticks = up.ticks.map(([row]) => [row, shorten(second.labels[row], 6)]);
    const chart = frame("Heat map", bandAxis(first.labels, 54), up, {width: 400, height, left: 50, title: first.name});
    chart.node.append(svg("text", {transform: `translate(8 ${height / 2 - 15}) rotate(-90)`, "text-anchor": "middle"},
        shorten(second.name, 20)));
    const wide = chart.x(1) - chart.x(0) - 1.5, high = chart.y(0) - chart.y(1) - 1.5;
    cells.forEach((value, cell) => {
        const column = cell % columns, row = Math.floor(cell / columns), share = device.best / value;
        const x = chart.x(column), y = chart.y(row);
        const place = `${first.name} = ${first.labels[column]}, ${second.name} = ${second.labels[row]}`;
        chart.node.append(svg("rect", {
            x: x - wide / 2, y: y - high / 2, width: wide, height: high, rx: 3,
            class: !value ? "void" : share === 1 ? "best" : null, fill: value ? heatColor(share) : null,
        }, tip(`${place}: ${value ? `${time(value)}, ${percent(share)}` : "no passing trial"}`)));
        if (value && wide > 19 && high > 12)
            chart.node.append(svg("text", {
                x, y: y + 4, "text-anchor": "middle", "pointer-events": "none",
                style: `font-size: 10px; fill: ${share > 0.48 ? "#10141c" : "#fff"}`,
            }, String(Math.round(share * 100))));
    });
    return chart.node;
}

function heatPanel(data) {
    const hint = "The two parameters that matter most: each pair's best trial, in percent of the device's best, which is outlined.";
    if (data.varying.length < 2 || !data.timed.length)
        return panel("Heat map", hint, null, empty(data.timed.length ? "Fewer than two parameters vary." : NO_TIMES));
    const ranked = byWeight(data), names = ranked.map(parameter => parameter.name);
    const axes = ranked[0].labels.length >= ranked[1].labels.length ? [0, 1] : [1, 0];
    const body = html("div", {class: "multiples maps"});
    const show = () => body.replaceChildren(...data.timed.map(device => html("div", {},
        html("h5", {class: `device ${device.color}`}, device.name),
        heatChart(device, ranked[axes[0]], ranked[axes[1]]))));
    const chooser = (label, axis) => choice(label, names, axes[axis], position => {
        axes[axis] = position;
        show();
    });
    show();
    return panel("Heat map", hint, [chooser("Across", 0), chooser("Up", 1)], body);
}

// A kernel that states only its bytes, or only its operations, meets just one of the two roofs.
function oneRoof(devices) {
    return devices.map(({name, color, figures}) => {
        const [kind, unit] = figures.bytes_per_second ? ["bytes", "B/s"] : ["flops", "FLOP/s"];
        const reached = figures[`${kind}_per_second`], peak = figures[`peak_${kind}_per_second`];
        return html("div", {class: `failure ${color}`},
            html("div", {class: "bar"}, html("span", {class: "device"}, name),
                `${rate(reached, unit)} of ${peak ? rate(peak, unit) : "an unknown peak"}`),
            peak ? track(reached / peak) : null);
    });
}

const track = share =>
    html("div", {class: "track"}, html("i", {style: `width: ${Math.min(100, share * 100)}%`}));

function roofline(data, shapes, shown) {
    const rated = data.devices.filter(({figures}) => figures.flops_per_second || figures.bytes_per_second);
    if (!rated.length) return empty("The kernel's work is not stated; the comparison above says how to add it.");
    if (rated.some(({figures}) => !figures.flops_per_second || !figures.bytes_per_second)) return oneRoof(rated);
    const points = rated.flatMap(device => shapes.flatMap(shape => shape.figures.devices
        .filter(other => other.name === device.name && other.flops_per_second && other.bytes_per_second)
        .map(other => ({device, shape, x: other.flops_per_second / other.bytes_per_second, y: other.flops_per_second}))));
    const roofs = rated.map(({color, figures}) =>
        ({color, flops: figures.peak_flops_per_second, bytes: figures.peak_bytes_per_second}))
        .filter(roof => roof.flops && roof.bytes);
    const xs = [...points.map(point => point.x), ...roofs.map(roof => roof.flops / roof.bytes)];
    const left = Math.min(...xs) / 8, right = Math.max(...xs) * 4;
    const ys = [...points.map(point => point.y), ...roofs.flatMap(roof => [roof.flops, roof.bytes * left])];
    const chart = frame("Roofline", logAxis(left, right, brief),
        logAxis(Math.min(...ys) / 1.5, Math.max(...ys) * 1.5, value => rate(value, "FLOP/s", brief), 6),
        {height: 250, left: 80, title: "operations per byte"});
    for (const {color, flops, bytes} of roofs)
        chart.line([[left, bytes * left], [flops / bytes, flops], [right, flops]], color);
    for (const {device, shape, x, y} of points)
        chart.dot(x, y, `${device.color} ${shape === shown ? "" : "faint"}`,
            `${device.name} ${shape.label}: ${rate(y, "FLOP/s")}`, (shape === shown ? 5 : 3.5) + device.emphasis);
    return chart.node;
}

function failuresOn(data, device) {
    const counts = data.statuses.map(() => 0), causes = new Map();
    for (let trial = 0; trial < device.count; trial++) {
        const message = device.message[trial];
        counts[device.status[trial]]++;
        if (message) causes.set(message, (causes.get(message) ?? 0) + 1);
    }
    const kinds = data.statuses.map((name, i) => ({name, count: counts[i]})).filter(kind => kind.count);
    const commonest = [...causes].sort((a, b) => b[1] - a[1]).slice(0, 3);
    return html("div", {class: "failure"},
        html("div", {class: "bar"}, html("span", {class: `device ${device.color}`}, device.name),
            html("span", {class: "legend"}, kinds.map(({name, count}) =>
                html("span", {class: `device ${name}`}, `${whole(count)} ${name.replace("_", " ")}`)))),
        html("div", {class: "track"}, kinds.map(({name, count}) =>
            html("i", {class: name, style: `flex: ${count} 0 3px`}))),
        commonest.map(([message, count]) =>
            html("p", {title: data.messages[message]}, `${whole(count)} × ${data.messages[message]}`)));
}

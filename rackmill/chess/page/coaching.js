// Renders the comments on moves, the graph and the review. Text is never inserted as HTML.

const TURNING_POINT = 0.1, MOST_TURNING_POINTS = 5
const GRAPH_WIDTH = 400, GRAPH_HEIGHT = 100, FEWEST_GRAPH_PLIES = 20

export function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties)
    made.append(...children.filter(Boolean))
    return made
}

function percent(share) {
    return share > 0 && share < 0.005 ? "under 1%" : `${Math.round(100 * share)}%`
}

// `showBetter` is called to draw the better move on the position before this one.
export function commentOn(game, ply, showBetter) {
    if (ply === undefined) {
        return [element("p", {className: "soft"}, "After each of your moves, you will see here how people play it.")]
    }
    const title = element("h2", {}, game.nameOf(ply)), comment = game.comments[ply]
    if (!comment) return [title, element("p", {className: "soft"}, "Looking at it…")]
    const {played, verdict} = comment
    if (verdict) title.append(element("span", {className: `label ${verdict.label}`}, verdict.label))
    return [
        title,
        element("p", {}, `Of players rated ${game.elo}, ${percent(played.share)} play this.`),
        ...(verdict ? advice(verdict, showBetter) : []),
        element("div", {className: "options"},
            options(`Players rated ${game.elo}`, comment.usual, played),
            options(`Players rated ${comment.stronger_elo}`, comment.stronger, played)),
    ]
}

export function isPoor(verdict) {
    return ["mistake", "blunder"].includes(verdict?.label)
}

function advice(verdict, showBetter) {
    const {best, trap} = verdict, note = text => element("p", {className: "trick"}, text)
    return [
        isPoor(verdict) && element("p", {},
            verdict.fault && `It ${verdict.fault}. `,
            percent(verdict.before) !== percent(verdict.after) &&
                `It took your chances from ${percent(verdict.before)} to ${percent(verdict.after)}. `,
            element("button", {onclick: showBetter}, `${best.san} was better`)),
        verdict.missed_trick && note(`You missed a trick: ${best.san}, which ${percent(best.share)} find.`),
        trap && note(`You set a trap: ${percent(trap.share)} fall for it, with ${trap.replies.map(each => each.san).join(" or ")}.`),
    ].filter(Boolean)
}

function options(title, listed, played) {
    return element("div", {}, element("h3", {}, title), ...listed.map(({move, san, share}) => element(
        "div",
        {className: `option ${move === played.move ? "played" : ""}`, style: `--share: ${100 * share}%`},
        element("span", {}, san), element("span", {}, percent(share)),
    )))
}

// The figures that "your chances" always means: the engine's if there is one, or else the net's.
const yardstick = comment => comment.verdict ?? comment

// Your chances in each position that a comment covers, as [ply, chance].
function chances(game, figuresOf) {
    const byPly = new Map()
    for (const [key, comment] of Object.entries(game.comments)) {
        const ply = Number(key), figures = figuresOf(comment)
        const yours = chance => game.isYours(ply) ? chance : 1 - chance
        byPly.set(ply, yours(figures.before)).set(ply + 1, yours(figures.after))
    }
    return [...byPly]
}

// Your chances in the latest judged position up to `shown`, as text.
export function chancesAt(game, shown) {
    const found = chances(game, yardstick).findLast(([ply]) => ply <= shown)
    return found ? percent(found[1]) : ""
}

export function graph(game, shown) {
    const shape = (tag, attributes) => {
        const made = document.createElementNS("http://www.w3.org/2000/svg", tag)
        for (const entry of Object.entries(attributes)) made.setAttribute(...entry)
        return made
    }
    const x = ply => 2 + (GRAPH_WIDTH - 4) * ply / Math.max(game.plies, FEWEST_GRAPH_PLIES)
    const points = series => series.map(([ply, chance]) => [x(ply), 3 + (GRAPH_HEIGHT - 6) * (1 - chance)]).join(" ")
    return [
        shape("line", {x2: GRAPH_WIDTH, y1: GRAPH_HEIGHT / 2, y2: GRAPH_HEIGHT / 2}),
        shape("line", {x1: x(shown), x2: x(shown), y2: GRAPH_HEIGHT, class: "shown"}),
        shape("polyline", {points: points(chances(game, comment => comment)), class: "people"}),
        shape("polyline", {points: points(chances(game, yardstick))}),
    ]
}

export function turningPoints(game, show) {
    if (game.pliesToComment.length) return ["Going through the game…"]
    const series = chances(game, yardstick)
    const swings = series.slice(1).map(([, to], index) => ({ply: series[index][0], from: series[index][1], to}))
    const size = ({from, to}) => Math.abs(to - from)
    const largest = swings.filter(each => size(each) >= TURNING_POINT).sort((a, b) => size(b) - size(a))
    const listed = largest.slice(0, MOST_TURNING_POINTS).sort((a, b) => a.ply - b.ply).map(({ply, from, to}) => {
        const verdict = game.comments[ply]?.verdict
        return element("button", {onclick: () => show(ply + 1)},
            element("b", {}, game.nameOf(ply)),
            ` ${game.isYours(ply) ? "Your" : "Their"} move took your chances from ${percent(from)} to ${percent(to)}.`,
            verdict?.fault && ` It ${verdict.fault}.`,
            isPoor(verdict) && ` ${verdict.best.san} was better.`)
    })
    return listed.length ? listed : ["No one move turned this game."]
}

// Ties the page's controls to the game.

import {Board} from "./board.js"
import {chancesAt, commentOn, element, graph, turningPoints} from "./coaching.js"
import {about, ask, Game, usualNames, YOU} from "./game.js"

const USUAL_ELO = 1500, RETRY_MILLISECONDS = 1500
const MARKS = {mistake: "?", blunder: "??"}

const $ = id => document.getElementById(id)
const board = new Board($("board"), move => act(() => game.play(move)))
let game, shown  // `shown` counts the plies that the board shows
let isAdvising = false  // whether the board shows the position before your move, with a better one
let isBusy = false, isCommenting = false, actions = Promise.resolve()

function complain(error, where = "message") {
    $(where).textContent = error ? `${error.message[0].toUpperCase()}${error.message.slice(1)}.` : ""
}

// Changes the game, one change at a time, and then lets the net reply if it is its turn.
function act(change = () => {}) {
    return actions = actions.then(async () => {
        isBusy = true
        try {
            await change()
            complain()
            if (!game.isOver && !game.isYourTurn) {
                keep()
                await game.reply()
            }
        } catch (error) {
            complain(error)
            if (!game.isOver && !game.isYourTurn) setTimeout(act, RETRY_MILLISECONDS)
        }
        isBusy = false
        keep()
        comment()
    })
}

function keep() {
    game.save()
    show(game.plies)
}

async function comment() {
    if (isCommenting) return
    isCommenting = true
    try {
        while (await game.commentOnOne()) {
            game.save()
            complain(null, "comment-message")
            show(shown, isAdvising)
        }
    } catch (error) {
        complain(error, "comment-message")
        setTimeout(comment, RETRY_MILLISECONDS)
    }
    isCommenting = false
}

function status() {
    if (game.resigned) return "You resigned"
    if (game.wasStopped) return `The game ended ${game.result}`
    if (!game.isOver) return game.isYourTurn ? "Your move" : "Their move"
    if (game.result === "1/2-1/2") return `Drawn by ${game.position.ending}`
    return game.isYours(game.plies) ? "You lost by checkmate" : "You won by checkmate"
}

function lookingAt() {
    if (isAdvising) return `before ${game.nameOf(shown)}`
    return shown ? game.nameOf(shown - 1) : "the start"
}

// Also scrolls to the board, which on a phone may be off the screen.
function visit(plies, advises) {
    show(plies, advises)
    $("table").scrollIntoView({block: "nearest"})
}

function show(plies, advises = false) {
    isAdvising = advises
    shown = Math.min(Math.max(plies, 0), game.plies)
    const {fens, checks, moves, legal} = game.position, isLatest = shown === game.plies
    const yours = isAdvising ? shown : game.yourPlies.findLast(ply => ply < shown)
    const isWhiteBelow = (game.colour === "w") !== game.flipped
    board.show({
        fen: fens[shown],
        bottom: isWhiteBelow ? "w" : "b",
        legal: isLatest && game.isYourTurn && !isBusy ? legal : [],
        lastMove: moves[shown - 1],
        isCheck: checks[shown],
        arrow: isAdvising && game.comments[yours]?.verdict.best.move,
    })
    $("board").dataset.fen = fens[shown]
    $("bottom-name").textContent = game.names[isWhiteBelow ? 0 : 1]
    $("top-name").textContent = game.names[isWhiteBelow ? 1 : 0]
    $("status").textContent = isLatest ? status() : `Looking back: ${lookingAt()}`
    $("first").disabled = $("previous").disabled = shown === 0
    $("next").disabled = $("last").disabled = isLatest
    $("resign").disabled = game.isOver
    $("take-back").disabled = !game.canTakeBack
    $("comment").replaceChildren(...commentOn(game, yours, () => visit(yours, true)))
    $("chances").textContent = chancesAt(game, shown)
    $("graph").replaceChildren(...graph(game, shown))
    $("review").hidden = !game.isOver
    $("turning-points").replaceChildren(...game.isOver ? turningPoints(game, visit) : [])
    showMoves()
}

function showMoves() {
    const buttons = game.position.sans.map((san, ply) => {
        const label = game.comments[ply]?.verdict?.label ?? "", name = game.nameOf(ply)
        const properties = {className: label, ariaCurrent: ply === shown - 1, onclick: () => visit(ply + 1)}
        return element("button", properties, ply && name.includes("…") ? san : name, MARKS[label])
    })
    $("moves").replaceChildren(...buttons)
    $("moves").scrollTop = (buttons[shown - 1]?.offsetTop ?? 0) - $("moves").clientHeight / 2
}

// `source` is text or a file.
async function newGame(source, colour, elo) {
    if (new Blob([source]).size > about.most_bytes) throw tooLarge()
    const is_file = source instanceof Blob
    const text = is_file ? Array.from(new Uint8Array(await source.arrayBuffer()), byte => String.fromCharCode(byte)).join("") : source
    const position = await (is_file || text.trim() ? ask("open", {text, is_file}) : ask("position", {moves: []}))
    if (position.names?.includes(YOU)) colour = "wb"[position.names.indexOf(YOU)]  // a game saved from here
    const names = usualNames({colour, elo}).map((name, side) => position.names?.[side] ?? name)
    return new Game(position, {colour, elo, names, record: position.record, recorded: position.recorded})
}

function tooLarge() {
    return new Error(`that is larger than the limit of ${about.most_bytes >> 20} MB; give one game`)
}

$("typing").onsubmit = event => {
    event.preventDefault()
    const typed = $("typed").value
    if (shown < game.plies && !game.isOver) return complain(new Error("you are looking back; press » before you move"))
    if (typed.trim()) act(async () => {
        if (!game.isYourTurn) throw new Error(game.isOver ? "the game is over" : "it is not your move")
        await game.play(typed)
        if ($("typed").value === typed) $("typed").value = ""
    })
}
$("take-back").onclick = () => act(() => game.canTakeBack && game.takeBack())
$("resign").onclick = () => act(() => game.resigned ||= !game.isOver)
$("flip").onclick = () => {
    game.flipped = !game.flipped
    game.save()
    show(shown, isAdvising)
}
$("download").onclick = () => game.pgn().then(text => {
    const href = URL.createObjectURL(new Blob([text], {type: "application/x-chess-pgn"}))
    element("a", {href, download: "rackmill.pgn"}).click()
}, complain)

$("first").onclick = () => show(0)
$("previous").onclick = () => show(shown - 1)
$("next").onclick = () => show(shown + 1)
$("last").onclick = () => show(game.plies)
document.onkeydown = ({key, target}) => {
    if (!target.closest("input, dialog")) $({ArrowLeft: "previous", ArrowRight: "next"}[key])?.click()
}

// Reload the game when another tab saves it, or this tab would overwrite it with an old one.
window.onstorage = async () => {
    game = await Game.restore() ?? game
    show(game.plies)
}

$("elo").oninput = () => $("elo-shown").value = $("elo").value
$("new").onclick = () => {
    $("elo-shown").value = $("elo").value = game.elo
    $("source").value = $("file").value = ""
    complain(null, "setup-message")
    $("setup").showModal()
}
$("promotion").onclick = ({target}) => {
    if (target === $("promotion")) target.close()
}
$("cancel").onclick = () => $("setup").close()
$("setup-form").onsubmit = async event => {
    event.preventDefault()
    const chosen = event.target.elements.colour.value, [file] = $("file").files
    try {
        if (file && $("source").value.trim()) throw new Error("there is both a file and pasted text; clear the text, or cancel and paste it alone")
        const colour = chosen === "random" ? "wb"[Math.floor(2 * Math.random())] : chosen
        const started = await newGame(file ?? $("source").value, colour, Number($("elo").value))
        await act(() => game = started)
        $("setup").close()
    } catch (error) {
        complain(error, "setup-message")
    }
}

$("no-engine").hidden = about.has_engine
$("legend").textContent = about.has_engine ? "With best play; dashed, between people of your rating." : "Between people of your rating."
try {
    game = await Game.restore()
    game ??= await newGame("", "w", USUAL_ELO)
    act()
} catch (error) {
    // What is stored stays as it is until a move is made.
    game = await newGame("", "w", USUAL_ELO)
    show(0)
    complain(new Error(`the stored game cannot be opened: ${error.message}`))
}

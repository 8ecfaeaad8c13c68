// Ties the page's controls to the game.

import {Board} from "./board.js"
import {commentOn, element, graph, isPoor, turningPoints} from "./coaching.js"
import {ask, Game} from "./game.js"

const USUAL_ELO = 1500, RETRY_MILLISECONDS = 1500
const MARKS = {mistake: "?", blunder: "??"}

const $ = id => document.getElementById(id)
const board = new Board($("board"), move => act(() => game.play(move)))
const about = await ask("about")
let game, shown  // `shown` counts the plies that the board shows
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
            show(shown)
        }
    } catch (error) {
        complain(error)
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

function show(plies) {
    shown = Math.min(Math.max(plies, 0), game.plies)
    const {fens, moves, legal} = game.position, isLatest = shown === game.plies
    const yours = game.yourPlies.findLast(ply => ply < shown), verdict = game.comments[yours]?.verdict
    const isWhiteBelow = (game.colour === "w") !== game.flipped
    board.show({
        fen: fens[shown],
        bottom: isWhiteBelow ? "w" : "b",
        legal: isLatest && game.isYourTurn && !isBusy ? legal : [],
        lastMove: moves[shown - 1],
        arrow: isPoor(verdict) && verdict.best.move,
    })
    $("board").dataset.fen = fens[shown]
    $("bottom-name").textContent = game.names[isWhiteBelow ? 0 : 1]
    $("top-name").textContent = game.names[isWhiteBelow ? 1 : 0]
    $("status").textContent = isLatest ? status() : `Looking back: ${shown ? game.nameOf(shown - 1) : "the start"}`
    $("first").disabled = $("previous").disabled = shown === 0
    $("next").disabled = $("last").disabled = isLatest
    $("resign").disabled = game.isOver
    $("take-back").disabled = !game.wasStopped && !game.yourPlies.length
    $("comment").replaceChildren(...commentOn(game, yours))
    $("graph").replaceChildren(...graph(game, shown))
    $("review").hidden = !game.isOver
    $("turning-points").replaceChildren(...game.isOver ? turningPoints(game, show) : [])
    showMoves()
}

function showMoves() {
    const buttons = game.position.sans.map((san, ply) => {
        const label = game.comments[ply]?.verdict?.label ?? "", name = game.nameOf(ply)
        const properties = {className: label, ariaCurrent: ply === shown - 1, onclick: () => show(ply + 1)}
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
    const usual = ["You", `${about.net}, rated ${elo}`]
    const names = (colour === "w" ? usual : usual.reverse()).map((name, side) => position.names?.[side] ?? name)
    return new Game(position, {colour, elo, names, recorded: position.recorded})
}

function tooLarge() {
    return new Error(`that is larger than the limit of ${about.most_bytes >> 20} MB; give one game`)
}

$("typing").onsubmit = event => {
    event.preventDefault()
    const typed = $("typed").value
    if (typed.trim()) act(async () => {
        if (!game.isYourTurn) throw new Error(game.isOver ? "the game is over" : "it is not your move")
        await game.play(typed)
        if ($("typed").value === typed) $("typed").value = ""
    })
}
$("take-back").onclick = () => act(() => game.wasStopped || game.yourPlies.length ? game.takeBack() : null)
$("resign").onclick = () => act(() => game.resigned ||= !game.isOver)
$("flip").onclick = () => {
    game.flipped = !game.flipped
    game.save()
    show(shown)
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
$("cancel").onclick = () => $("setup").close()
$("setup-form").onsubmit = async event => {
    event.preventDefault()
    const chosen = event.target.elements.colour.value, [file] = $("file").files
    try {
        const colour = chosen === "random" ? "wb"[Math.floor(2 * Math.random())] : chosen
        const started = await newGame(file ?? $("source").value, colour, Number($("elo").value))
        await act(() => game = started)
        $("setup").close()
    } catch (error) {
        complain(error, "setup-message")
    }
}

$("no-engine").hidden = about.has_engine
$("legend").textContent = `Between people of your rating${about.has_engine ? "; dashed, with best play" : ""}.`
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

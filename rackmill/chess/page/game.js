// The game, which the browser keeps, and the requests that change it. The server knows the rules.

const STORED = "rackmill-chess"
const VERSION = 2
export const YOU = "You"

export async function ask(path, fields = {}) {
    const options = {method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify(fields)}
    const response = await fetch(`api/${path}`, options).catch(() => {
        throw new Error("the server does not answer; start rackmill play again, and your game goes on")
    })
    const answer = await response.json()
    if (!response.ok) throw new Error(answer.error)
    return answer
}

export const about = await ask("about")

export function usualNames({colour, elo}) {
    const names = [YOU, `${about.net}, rated ${elo}`]
    return colour === "w" ? names : names.reverse()
}

export class Game {
    // `position` is the server's description of the moves. `comments` are by ply.
    // A game that was opened from PGN has its tags and clocks as `record`, and any result as `recorded`.
    constructor(position, {colour, elo, names, record = null, recorded = "", resigned = false, flipped = false, comments = {}}) {
        Object.assign(this, {position, colour, elo, names, record, recorded, resigned, flipped, comments})
    }

    static async restore() {
        const stored = JSON.parse(localStorage.getItem(STORED))
        if (stored?.format_version > VERSION) throw new Error("the stored game is from a later Rackmill")
        if (stored?.format_version === 1) stored.comments = {}  // they judged a position twice, so ask again
        return stored && new Game(await ask("position", {start: stored.start, moves: stored.moves}), stored)
    }

    save() {
        const {position: {start, moves}, ...rest} = this
        localStorage.setItem(STORED, JSON.stringify({format_version: VERSION, start, moves, ...rest}))
    }

    get plies() { return this.position.moves.length }
    get isOver() { return this.wasStopped || Boolean(this.position.ending) }
    get wasStopped() { return this.resigned || (Boolean(this.recorded) && this.recorded !== this.position.result) }
    get isYourTurn() { return !this.isOver && this.isYours(this.plies) }
    get result() { return this.resigned ? (this.colour === "w" ? "0-1" : "1-0") : this.recorded || this.position.result }
    get yourPlies() { return [...this.position.moves.keys()].filter(ply => this.isYours(ply)) }

    isYours(ply) { return this.position.fens[ply].split(" ")[1] === this.colour }

    // As in "12. Nf3" or "12… Nf6".
    nameOf(ply) {
        const [, side, , , , number] = this.position.fens[ply].split(" ")
        return `${number}${side === "w" ? "." : "…"} ${this.position.sans[ply]}`
    }

    request(plies = this.plies) {
        return {start: this.position.start, moves: this.position.moves.slice(0, plies), elo: this.elo}
    }

    // Once its moves change, an opened game is yours, and no longer that of the people in its PGN.
    #change(position) {
        Object.assign(this, {position, names: usualNames(this), record: null, recorded: "", resigned: false})
    }

    async play(move) {
        this.#change(await ask("position", {...this.request(), move}))
    }

    async reply() {
        this.#change(await ask("reply", this.request()))
    }

    get canTakeBack() { return this.resigned || this.yourPlies.length > 0 }

    async takeBack() {
        const plies = this.resigned ? this.plies : this.yourPlies.at(-1)
        this.#change(await ask("position", this.request(plies)))
        this.comments = Object.fromEntries(Object.entries(this.comments).filter(([ply]) => ply < plies))
    }

    // Their latest move gets no comment while you have yet to answer it, since that would be a hint.
    get pliesToComment() {
        const plies = this.isOver ? this.plies : (this.yourPlies.at(-1) ?? -1) + 1
        return [...Array(plies).keys()].filter(ply => !this.comments[ply] || (about.has_engine && !this.comments[ply].verdict))
    }

    // Fetches one missing comment, latest move first. Returns false if none is missing.
    async commentOnOne() {
        const ply = this.pliesToComment.at(-1)
        if (ply === undefined) return false
        const request = this.request(ply + 1)
        const comment = await ask("comment", {...request, goes_on: ply + 1 < this.plies || this.wasStopped})
        if (`${this.request(ply + 1).moves}` === `${request.moves}`) this.comments[ply] = comment
        return true
    }

    async pgn() {
        const [white, black] = this.names
        const date = new Date().toLocaleDateString("sv").replaceAll("-", ".")
        return (await ask("pgn", {...this.request(), white, black, date, record: this.record, result: this.result})).text
    }
}

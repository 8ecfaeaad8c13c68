// The board: shows a position, and turns drags and clicks into moves.

import {ARROW_TYPE, Arrows, Chessboard, INPUT_EVENT_TYPE, MARKER_TYPE, Markers} from "./board/cm-chessboard.js"

const CHECK = {class: "marker-check", slice: "markerSquare"}
// Castling may also be entered by dropping the king on its rook.
const CASTLING = {e1h1: "e1g1", e1a1: "e1c1", e8h8: "e8g8", e8a8: "e8c8"}

export class Board {
    #legal = []
    #onMove

    constructor(element, onMove) {
        this.#onMove = onMove
        this.view = new Chessboard(element, {
            assetsUrl: "board/",
            style: {pieces: {file: "pieces.svg"}, animationDuration: 150},
            extensions: [
                {class: Markers, props: {sprite: "markers.svg"}},
                {class: Arrows, props: {sprite: "arrows.svg"}},
            ],
        })
        this.view.enableMoveInput(event => this.#take(event))
    }

    show({fen, bottom, legal, lastMove, isCheck, arrow}) {
        this.#legal = legal
        this.mover = fen.split(" ")[1]
        // Redraw only if the position changed, so that a comment arriving does not cancel a drag.
        if (this.fen !== fen) this.view.setPosition(fen, Boolean(this.fen))
        if (this.bottom !== bottom) this.view.setOrientation(bottom)
        Object.assign(this, {fen, bottom})
        this.view.removeMarkers(MARKER_TYPE.square)
        for (const square of lastMove ? squaresOf(lastMove) : []) this.view.addMarker(MARKER_TYPE.square, square)
        this.view.removeMarkers(CHECK)
        if (isCheck) this.view.addMarker(CHECK, kingsSquare(fen))
        this.view.removeArrows()
        if (arrow) this.view.addArrow(ARROW_TYPE.success, ...squaresOf(arrow))
    }

    #take({type, squareFrom, squareTo}) {
        const moves = this.#legal.filter(move => move.startsWith(squareFrom))
        if (type === INPUT_EVENT_TYPE.moveInputStarted) {
            this.view.addLegalMovesMarkers(moves.map(move => ({to: squaresOf(move)[1]})))
            return moves.length > 0
        }
        if (type !== INPUT_EVENT_TYPE.movingOverSquare) this.view.removeLegalMovesMarkers()
        if (type === INPUT_EVENT_TYPE.validateMoveInput) return this.#try(squareFrom + squareTo, moves)
    }

    #try(squares, moves) {
        if (this.view.getPiece(squares.slice(0, 2)).endsWith("k") && moves.includes(CASTLING[squares])) {
            this.#onMove(CASTLING[squares])
            return false
        }
        const found = moves.find(move => move.startsWith(squares))
        const isOwnPiece = this.view.getPiece(squares.slice(2))?.startsWith(this.mover)
        if (found?.length === 5) {
            this.#askPromotion().then(piece => piece && this.#onMove(squares + piece))
            return false
        }
        if (found) this.fen = "moved"  // the view moves the piece itself, so it must be set again
        if (found || !isOwnPiece) this.#onMove(squares)
        return Boolean(found)
    }

    #askPromotion() {
        const dialog = document.getElementById("promotion")
        for (const button of dialog.querySelectorAll("button:has(use)")) {
            button.querySelector("use").setAttribute("href", `#${this.mover}${button.value}`)
        }
        dialog.returnValue = ""
        dialog.showModal()
        return new Promise(resolve => dialog.onclose = () => resolve(dialog.returnValue))
    }
}

function squaresOf(move) {
    return [move.slice(0, 2), move.slice(2, 4)]
}

// The square of the king whose side is to move.
function kingsSquare(fen) {
    const [placement, mover] = fen.split(" ")
    const index = placement.replace(/\d/g, gap => ".".repeat(gap)).replaceAll("/", "").indexOf(mover === "w" ? "K" : "k")
    return `${"abcdefgh"[index % 8]}${8 - Math.floor(index / 8)}`
}

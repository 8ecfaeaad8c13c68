"""The subcommands that let people play against a chess net."""

import errno
import io
import sys

import click

from engine.chess.players import HIGHEST_ELO, LOWEST_ELO, STARTER, USUAL_ELO, NetPlayer, UciPlayer
from engine.errors import RackmillError
from engine.extras import require_extra
from rackmill.cli.flags import single_option

_PORT = 8765
_MOST_BYTES = 16 << 20  # the app has a lower limit, with a clearer error


@click.command()
@click.argument("net", default=STARTER)
@single_option(
    "--elo",
    type=int,
    default=USUAL_ELO,
    help=f"{LOWEST_ELO} to {HIGHEST_ELO}. Default: {USUAL_ELO}.",
)
@single_option(
    "--temperature",
    type=float,
    help="Play the net alone, whose strength does not match the rating. "
    "0 plays the likeliest move, and 1 each as often as people do.",
)
def uci(net: str, elo: int, temperature: float | None) -> None:
    """Be a UCI engine that plays chess like a person of a given rating."""
    from rackmill.chess.uci import Engine
    from workers.chess.nets import open_net

    NetPlayer(model=net, elo=elo, temperature=temperature or 0)  # checks the two numbers
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    Engine(open_net(net).evaluator(on_gpu=False), click.echo, elo, temperature).run(sys.stdin)


@click.command()
@click.argument("net", default=STARTER)
@single_option("--port", type=click.IntRange(0, 65535), default=_PORT, help=f"Default: {_PORT}.")
@single_option(
    "--engine", metavar="PROGRAM", help="Judges your moves. Default: stockfish, if installed."
)
def play(net: str, port: int, engine: str | None) -> None:
    """Serve a page where you play chess against a net, and it comments on your moves."""
    require_extra("play", "flask", "waitress", "onnxruntime")
    import waitress

    from rackmill.chess.judgements import DEPTH, NODES
    from rackmill.chess.server import make_app
    from workers.chess.choosers import open_player
    from workers.chess.nets import open_net
    from workers.nets.opening import short_name
    from workers.programs import find_program

    program = engine or find_program("stockfish")
    analyst = UciPlayer(model=program, depth=DEPTH, nodes=NODES) if program else None
    if analyst:
        open_player(analyst)
    app = make_app(open_net(net).evaluator(on_gpu=False), short_name(net), analyst)
    try:
        server = waitress.create_server(
            app, host="127.0.0.1", port=port, max_request_body_size=_MOST_BYTES
        )
    except OSError as error:
        cause = (
            "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
        )
        raise RackmillError(f"port {port} {cause}; choose another with --port") from None
    click.echo(f"Open http://127.0.0.1:{server.effective_port}/ to play. Ctrl-C stops the server.")
    server.run()

"""Imports turn logs and GCG files."""

from dataclasses import replace

from engine.scrabble.words.lexicon import BUILTIN
from rackmill.game_parts import Importer, Setup
from rackmill.scrabble.options import ScrabbleImport
from rackmill.scrabble.players import lexicon_of, setup_in
from schemas.dataset import Dataset
from schemas.manifest import FOR_ANALYSIS
from workers.scrabble.importing import ScrabbleImporter, holds_games

recognizes = holds_games
uses_workers = False


def set_up_import(options: ScrabbleImport, existing: Dataset | None) -> tuple[Setup, Importer]:
    words = lexicon_of(options, existing)
    was_named = options.lexicon is not None or words.name != BUILTIN
    setup = replace(setup_in(words), settings={FOR_ANALYSIS: True} if options.for_analysis else {})
    return setup, ScrabbleImporter(words, was_named, options.shard_games, options.for_analysis)

"""The public jobs and their results. `rackmill` imports this module when one is first used."""

# ruff: noqa: F401
from rackmill.api.diagnosis import Diagnosis, doctor
from rackmill.api.estimates import plan_gen, plan_match, plan_train
from rackmill.api.exporting import ExportedModel, export, export_games
from rackmill.api.generation import generate
from rackmill.api.grading import grade
from rackmill.api.importing import Imported, Skipped, import_games
from rackmill.api.matches import match
from rackmill.api.nets import NetInfo, load_net
from rackmill.api.node_checks import Check
from rackmill.api.standings import Standing, TournamentResult
from rackmill.api.summary import info
from rackmill.api.tournaments import tournament
from rackmill.api.training import DatasetUse, TrainingResult, train
from rackmill.api.verification import Verification, verify
from rackmill.chess.analysis import ChessAnalysis, ChessAnalyzer, ChessMove
from rackmill.chess.grading import ChessGrade
from rackmill.chess.results import ChessMatchResult
from rackmill.grades import Gain
from rackmill.pilots import Estimate
from rackmill.prices import Plan, Stage
from rackmill.recipes.match_stages import TrainedNet
from rackmill.recipes.planning import plan_run
from rackmill.recipes.running import RunResult, run
from rackmill.reports.reporting import report
from rackmill.results import AdjustedResult, DatasetInfo, JobProgress, MatchResult
from rackmill.scrabble.analysis import Analyzer
from rackmill.scrabble.analysis_results import (
    Analysis,
    AnalyzedMove,
    Explanation,
    GameReview,
    TurnReview,
)
from rackmill.scrabble.estimates import plan_sim
from rackmill.scrabble.grading import Grade
from rackmill.scrabble.labelling import Labels, label
from rackmill.scrabble.lexicons import build_lexicon, fetch_lexicon, fit_leaves, list_words
from rackmill.scrabble.native_nets import export_vectors, net_weights, save_net
from rackmill.scrabble.records import ScrabbleDatasetInfo, export_sims
from rackmill.scrabble.results import ScrabbleMatchResult
from rackmill.scrabble.simulation import SimLabels, sim
from rackmill.scrabble.win_tables import win_table
from workers.scrabble.positions import Move, Position, net_inputs

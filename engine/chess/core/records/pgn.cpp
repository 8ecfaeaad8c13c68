#include "records/pgn.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "records/fen.h"
#include "records/notation.h"

namespace rackmill::chess {
namespace {

constexpr const char* kPastALimit = "a game that is past a limit";
constexpr std::string_view kWhiteWins = "1-0", kBlackWins = "0-1", kDrawn = "1/2-1/2", kOpen = "*";
constexpr size_t kNowhere = std::string_view::npos;

consteval size_t tag(std::string_view name) { return std::ranges::find(kTags, name) - kTags; }

constexpr bool is_space(char letter) { return uint8_t(letter) <= ' '; }
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }
constexpr bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }
constexpr bool ends_word(char letter) {
  return is_space(letter) || letter == '{' || letter == '(' || letter == ')' || letter == ';' ||
         letter == '[' || letter == '$' || letter == '*';
}

bool equals_in_any_case(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, [](char a, char b) { return (a | 0x20) == b; });
}

// The decoder puts U+FFFD for a byte that is not UTF-8.
bool has_stray_byte(std::string_view text) { return text.find("\ufffd") != kNowhere; }

constexpr bool is_castling_in_zeros(std::string_view word) {
  return word.starts_with("0-0") || word.starts_with("0\u20130");
}

// Returns an empty string if the word is no result.
std::string_view result_in(std::string_view word) {
  if (word == kWhiteWins || word == "1:0" || word == "1\u20130") return kWhiteWins;
  if (word == kBlackWins || word == "0:1" || word == "0\u20131") return kBlackWins;
  if (word == kDrawn || word == "1/2" || word.starts_with("\u00bd")) return kDrawn;
  return word == kOpen ? kOpen : "";
}

// Reads [%clk H:MM:SS], whose seconds may have a fraction.
float clock_in(std::string_view comment) {
  const size_t start = comment.find("[%clk");
  if (start == kNowhere) return NAN;
  const char *at = comment.data() + start + 5, *end = comment.data() + comment.size();
  while (at < end && is_space(*at)) ++at;
  for (double seconds = 0, part = 0;; ++at) {
    const auto [next, error] = std::from_chars(at, end, part, std::chars_format::fixed);
    if (error != std::errc() || !(part >= 0 && seconds < 1e7 && part < 1e7)) return NAN;
    seconds = 60 * seconds + part;
    if ((at = next) == end || *at != ':') return float(seconds);
  }
}

class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) {}

  PgnGames read_all() && {
    while (skip_preface(), at_ < text_.size()) {
      start_ = at_;
      try {
        read_game();
      } catch (const RecordError& fault) {
        games_.skipped.push_back({fault.cause, fault.what(), line_of_game()});
        skip_to_next_game();
      }
    }
    return std::move(games_);
  }

 private:
  char next() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  bool at_line_start() const { return at_ == 0 || is_line_end(text_[at_ - 1]); }
  bool at_hard_space() const { return next() == '\xc2' && text_.substr(at_, 2) == "\u00a0"; }
  bool at_first_move() const {
    return text_.substr(at_, 2) == "1." && text_.substr(at_, 3) != "1..";
  }
  size_t line_end(size_t from) const {
    return std::find_if(text_.begin() + from, text_.end(), is_line_end) - text_.begin();
  }

  // Whether [Name " stands here.
  bool is_tag_at(size_t at) const {
    if (at >= text_.size() || text_[at] != '[') return false;
    const std::string_view rest = text_.substr(at + 1, 80);
    const size_t quote = rest.find_first_of("\"]\n\r");
    return quote != kNowhere && rest[quote] == '"' && (is_letter(rest[0]) || rest[0] == ' ');
  }

  size_t line_of_game() {
    for (; counted_ < start_; ++counted_) {
      lines_ += text_[counted_] == '\n' || (text_[counted_] == '\r' && text_[counted_ + 1] != '\n');
    }
    return lines_;
  }

  // Passes white space and one-line comments, and returns how many lines ended.
  int skip_space() {
    int lines = 0;
    while (at_ < text_.size()) {
      if (next() == ';' || (next() == '%' && at_line_start())) {
        at_ = line_end(at_);
      } else if (is_space(next())) {
        lines += text_[at_++] == '\n';
      } else if (at_hard_space()) {
        at_ += 2;
      } else {
        break;
      }
    }
    return lines;
  }

  void skip_preface() {
    for (skip_space(); next() == '{' && comment_end() != kNowhere; skip_space()) {
      at_ = comment_end() + 1;
    }
  }

  // A comment that is left open ends at the next game, so that it does not swallow that.
  size_t comment_end() const {
    const std::string_view rest = text_.substr(at_, kMaxGameBytes);
    for (size_t at = 0; at < rest.size(); ++at) {
      if (rest[at] == '}') return at_ + at;
      if (!is_line_end(rest[at]) || !is_tag_at(at_ + at + 1)) continue;
      const bool follows_gap = rest[at - 1] == '\n' || rest.substr(0, at).ends_with("\n\r");
      if (follows_gap || rest.substr(at + 1).starts_with("[Event ")) break;
    }
    return kNowhere;
  }

  std::string_view take_comment() {
    const size_t end = comment_end();
    if (end == kNowhere) throw RecordError(kPastALimit, "a comment is too long, or is not closed");
    const std::string_view comment = text_.substr(at_, end - at_);
    at_ = end + 1;
    return comment;
  }

  void skip_to_next_game() {
    at_ = std::max(at_, start_ + 1);
    while (!is_past_tags_ && at_ < text_.size()) {
      at_ = line_end(at_);
      is_past_tags_ = skip_space() > 1 || next() != '[';
    }
    const bool has_tags = text_[start_] == '[';
    for (; at_ < text_.size() && !is_tag_at(at_); ++at_) {
      if (!has_tags && at_line_start() && at_first_move()) break;
    }
  }

  void read_game() {
    for (std::string& value : tags_) value.clear();
    moves_.clear();
    clocks_.clear();
    is_past_tags_ = false;
    const bool has_tags = read_tags();
    is_past_tags_ = true;
    const std::string& variant = tags_[tag("variant")];
    if (!std::ranges::any_of(std::array{"", "standard", "chess", "normal", "from position"},
                             [&](auto name) { return equals_in_any_case(variant, name); })) {
      throw RecordError("another variant", variant.substr(0, 30));
    }
    read_start();
    const std::string_view ending = read_moves();
    if (!has_tags && moves_.empty()) throw RecordError(kUnreadable, "it has no tags and no moves");
    settle_result(ending);
    keep_game();
  }

  // Blank lines may lie among the tags. One that comes again after that is the next game's.
  bool read_tags() {
    uint32_t seen = 0;
    for (bool after_gap = false; next() == '['; after_gap |= skip_space() > 1) {
      const size_t start = at_, end = line_end(at_);
      const std::string_view line = text_.substr(at_, end - at_);
      if (!is_tag_at(at_)) throw RecordError(kUnreadable, "a tag lacks its quotes");
      if (end - start_ > kMaxGameBytes) throw RecordError(kPastALimit, "its tags are too long");
      std::string_view name = line.substr(1, line.find('"') - 1);
      while (name.starts_with(' ')) name.remove_prefix(1);
      while (!name.empty() && is_space(name.back())) name.remove_suffix(1);
      const auto is_named = [&](std::string_view each) { return equals_in_any_case(name, each); };
      const size_t index = std::ranges::find_if(kTags, is_named) - kTags;
      if (index < kTagCount && has(seen, int(index)) && (after_gap || index == tag("event"))) break;
      seen |= 1u << index;
      at_ = start + read_value(line, index < kTagCount ? tags_[index] : unused_);
    }
    return seen != 0;
  }

  // Returns the tag's length. Its value ends at a quote before a bracket, since many programs
  // escape neither quotes nor backslashes.
  static size_t read_value(std::string_view line, std::string& value) {
    value.clear();
    for (size_t at = line.find('"') + 1; at < line.size(); ++at) {
      if (line[at] == '"') {
        const size_t bracket = line.find_first_not_of(' ', at + 1);
        if (bracket != kNowhere && line[bracket] == ']') return bracket + 1;
      } else if (line[at] == '\\' && at + 1 < line.size()) {
        const bool is_last_quote = line[at + 1] == '"' && line.find('"', at + 2) == kNowhere;
        at += (line[at + 1] == '"' && !is_last_quote) || line[at + 1] == '\\';
      }
      value += line[at];
    }
    throw RecordError(kUnreadable, "a tag is not closed");
  }

  void read_start() {
    std::string& fen = tags_[tag("fen")];
    try {
      position_ = fen.empty() ? start_position() : read_fen(fen);
    } catch (const InputError& fault) {
      throw RecordError("a position that cannot be played", fault.what());
    }
    if (!fen.empty() && (fen = fen_of(position_)) == kStartFen) fen.clear();
  }

  // Plays the main line, and returns the result that ends it, if one does.
  std::string_view read_moves() {
    int depth = 0;
    for (int lines = skip_space(); at_ < text_.size() && !is_tag_at(at_); lines = skip_space()) {
      // A game that has no tags may follow one that has no result.
      if (lines > 1 && depth == 0 && moves_.size() > 1 && at_first_move()) break;
      if (at_ - start_ > kMaxGameBytes) throw RecordError(kPastALimit, "it is longer than 1 MB");
      if (next() == '{') {
        const float clock = clock_in(take_comment());
        if (depth == 0 && !clocks_.empty() && !std::isnan(clock)) clocks_.back() = clock;
      } else if (next() == '(' || next() == ')') {
        depth += text_[at_++] == '(' ? 1 : -1;
        if (depth < 0) throw RecordError(kUnreadable, "a variation ends that did not begin");
        if (depth > kMaxVariationDepth)
          throw RecordError(kPastALimit, "variations nest too deeply");
      } else if (const std::string_view word = take_word(); depth == 0) {
        if (const std::string_view result = result_in(word); !result.empty()) return result;
        read_word(word);
      }
    }
    if (depth > 0) throw RecordError(kUnreadable, "a variation is not closed");
    return {};
  }

  std::string_view take_word() {
    const size_t start = at_++;
    while (at_ < text_.size() && !ends_word(next()) && !at_hard_space() && text_[start] != '*')
      ++at_;
    return text_.substr(start, at_ - start);
  }

  // A word is a move, its number, both, or a comment on it such as $1, !? or +-.
  void read_word(std::string_view word) {
    while (!word.empty() && !is_castling_in_zeros(word) && (is_digit(word[0]) || word[0] == '.')) {
      word.remove_prefix(1);
    }
    if (word.starts_with("\u2026")) word.remove_prefix(3);
    if (word == "--" || word == "Z0" || word == "@@@@") {
      throw RecordError("a null move", "one side passes");
    }
    const bool may_be_move = is_castling_in_zeros(word) || std::ranges::any_of(word, is_letter);
    if (!may_be_move || word == "e.p." || word == "N") return;
    if (std::ssize(moves_) == kMaxPlies) throw RecordError(kPastALimit, "it has too many moves");
    moves_.push_back(read_move(position_, word));
    clocks_.push_back(NAN);
    position_ = position_.after(moves_.back());
  }

  void settle_result(std::string_view ending) {
    std::string_view result = result_in(tags_[tag("result")]);
    if (result.empty() || result == kOpen) result = ending.empty() ? kOpen : ending;
    if (!position_.has_legal_move()) {
      const std::string_view winner = position_.mover == kWhite ? kBlackWins : kWhiteWins;
      const std::string_view by_board = position_.checkers() ? winner : kDrawn;
      if (result != kOpen && result != by_board) {
        games_.mended.push_back({"a result that the board contradicts",
                                 std::string("it is ").append(by_board), line_of_game()});
      }
      result = by_board;
    } else if (!ending.empty() && ending != kOpen && ending != result) {
      throw RecordError("two results", "its tag and its moves give different ones");
    } else if (ending.empty() && result != kOpen && at_ == text_.size() && !moves_.empty()) {
      games_.mended.push_back(
          {"moves that no result follows", "the file may be cut short", line_of_game()});
    }
    tags_[tag("result")] = result;
  }

  void keep_game() {
    const auto stray = std::ranges::find_if(tags_, has_stray_byte);
    if (stray != tags_.end()) games_.mended.push_back({"a lost letter", *stray, line_of_game()});
    for (size_t index = 0; index < kTagCount; ++index) games_.tags[index].add(tags_[index]);
    for (Move move : moves_) games_.moves.add(uci_of(move));
    if (!std::ranges::all_of(clocks_, [](float clock) { return std::isnan(clock); })) {
      games_.clocks.insert(games_.clocks.end(), clocks_.begin(), clocks_.end());
    }
    games_.move_offsets.push_back(games_.move_offsets.back() + int32_t(moves_.size()));
    games_.clock_offsets.push_back(int32_t(games_.clocks.size()));
  }

  const std::string_view text_;
  size_t at_ = 0, start_ = 0;
  size_t counted_ = 0, lines_ = 0;  // `lines_` end before the byte `counted_`
  bool is_past_tags_ = false;
  std::array<std::string, kTagCount> tags_;
  std::string unused_;
  Position position_;
  std::vector<Move> moves_;
  std::vector<float> clocks_;
  PgnGames games_;
};

}  // namespace

PgnGames read_pgn(std::string_view text) { return Reader(text).read_all(); }

}  // namespace rackmill::chess

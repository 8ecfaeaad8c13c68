#include "records/pgn.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "records/fen.h"
#include "records/notation.h"

namespace rackmill::chess {
namespace {

constexpr const char* kPastALimit = "a game that is past a limit";
constexpr std::string_view kWhiteWins = "1-0", kBlackWins = "0-1", kDrawn = "1/2-1/2", kOpen = "*";
constexpr std::string_view kHalf = "\u00bd";
constexpr size_t kNowhere = std::string_view::npos, kLongestRemark = 200;

consteval size_t tag(std::string_view name) { return std::ranges::find(kTags, name) - kTags; }

constexpr bool is_space(char letter) { return uint8_t(letter) <= ' '; }
constexpr bool ends_dash(char letter) {
  return letter == '-' || letter == '\x91' || letter == '\x93' || letter == '\x94';
}
constexpr bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }
constexpr bool ends_word(char letter) {
  return is_space(letter) || letter == '{' || letter == '(' || letter == ')' || letter == ';' ||
         letter == '[' || letter == '$' || letter == '*';
}

bool equals_in_any_case(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, [](char a, char b) { return (a | 0x20) == b; });
}

// Whether the text has U+FFFD, which the decoder substitutes for invalid UTF-8.
bool has_stray_byte(std::string_view text) { return text.find("\ufffd") != kNowhere; }

bool take(std::string_view& text, std::string_view prefix) {
  const bool is_there = text.starts_with(prefix);
  if (is_there) text.remove_prefix(prefix.size());
  return is_there;
}

void take_spaces(std::string_view& text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
}

bool take_dash(std::string_view& text) {
  return take(text, "-") || take(text, "\u2011") || take(text, "\u2013") || take(text, "\u2014");
}

bool is_castling_in_zeros(std::string_view word) {
  return word == "00" || word == "000" || (take(word, "0") && take_dash(word) && take(word, "0"));
}

// Reads one side's score in half points, or returns -1.
int take_score(std::string_view& text) {
  if (take(text, "1/2") || take(text, kHalf) || take(text, "0.5") || take(text, "0,5")) return 1;
  if (take(text, "1")) return 2;
  return take(text, "0") ? 0 : -1;
}

struct Result {
  std::string_view name;  // empty if there is none
  size_t length = 0;
};

// Reads the result at the start of the text, such as 1-0, 0:1 or 1/2 - 1/2. Scores that do not add
// up to one, as after a double forfeit, give the unknown result "*".
Result result_at(const std::string_view text) {
  if (text.starts_with(kOpen)) return {kOpen, 1};
  std::string_view rest = text;
  const int white = take_score(rest);
  if (white < 0) return {};
  const bool is_half = text.starts_with("1/2") || text.starts_with(kHalf);
  const Result alone = is_half ? Result{kDrawn, text.size() - rest.size()} : Result{};
  take_spaces(rest);
  if (!take_dash(rest) && !take(rest, ":")) return alone;
  take_spaces(rest);
  const int black = take_score(rest);
  if (black < 0) return alone;
  const std::string_view names[] = {kBlackWins, kDrawn, kWhiteWins};
  return {white + black == 2 ? names[white] : kOpen, text.size() - rest.size()};
}

// Returns the seconds in a comment's [%clk H:MM:SS], which may have a fraction, or NaN. A clock of
// two parts could be M:SS or H:MM, so it is read only if the game has a time control to check it.
float clock_in(std::string_view comment, bool has_control) {
  const size_t start = comment.find("[%clk");
  if (start == kNowhere) return NAN;
  const char *at = comment.data() + start + 5, *end = comment.data() + comment.size();
  while (at < end && is_space(*at)) ++at;
  double seconds = 0, part = 0;
  for (int parts = 1;; ++parts, ++at) {
    const auto [next, error] = std::from_chars(at, end, part, std::chars_format::fixed);
    if (error != std::errc() || !(part >= 0 && seconds < 1e7 && part < 1e7)) return NAN;
    seconds = 60 * seconds + part;
    if ((at = next) == end || *at != ':') return parts != 2 || has_control ? float(seconds) : NAN;
  }
}

// Whether this is a starting position with shuffled back ranks, as in Chess960.
bool is_shuffled_start(const Position& position) {
  const Position& usual = start_position();
  return position.move_number == 1 && position.sides == usual.sides &&
         position.kinds[kPawn] == usual.kinds[kPawn] && position.board != usual.board &&
         std::ranges::is_permutation(position.board, usual.board);
}

class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) {}

  [[gnu::flatten]] PgnGames read_all() && {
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

  // Whether a tag, `[Name "`, starts at this offset.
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

  // Skips white space and one-line comments, and returns the number of newlines skipped.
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

  // Returns the offset of the comment's closing brace, or kNowhere. The search stops at the next
  // game's tags, so that an unclosed comment does not swallow that game.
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
    is_past_tags_ = follows_number_ = false;
    const bool has_tags = read_tags();
    is_past_tags_ = true;
    const std::string& variant = tags_[tag("variant")];
    if (!std::ranges::any_of(std::array{"", "standard", "chess", "normal", "from position"},
                             [&](auto name) { return equals_in_any_case(variant, name); })) {
      throw RecordError("another variant", variant.substr(0, 30));
    }
    read_start();
    if (is_shuffled_start(position_) && !equals_in_any_case(variant, "from position")) {
      throw RecordError("another variant", "it starts as Chess960 does");
    }
    const std::string_view ending = read_moves();
    if (!has_tags && moves_.empty()) throw RecordError(kUnreadable, "it has no tags and no moves");
    settle_result(ending);
    keep_game();
  }

  // Reads a game's tags, and returns whether it has any. Blank lines among them are allowed, but a
  // tag that is repeated after one starts the next game, as a second Event always does.
  bool read_tags() {
    uint32_t seen = 0;
    for (bool after_gap = false; next() == '['; after_gap |= skip_space() > 1) {
      const size_t start = at_, end = line_end(at_);
      const std::string_view line = text_.substr(at_, end - at_);
      if (!is_tag_at(at_)) throw RecordError(kUnreadable, "a tag lacks its quotes");
      if (end - start_ > kMaxGameBytes) throw RecordError(kPastALimit, "its tags are too long");
      std::string_view name = line.substr(1, line.find('"') - 1);
      take_spaces(name);
      while (!name.empty() && is_space(name.back())) name.remove_suffix(1);
      const auto is_named = [&](std::string_view each) { return equals_in_any_case(name, each); };
      const size_t index = std::ranges::find_if(kTags, is_named) - kTags;
      if (index < kTagCount && has(seen, int(index)) && (after_gap || index == tag("event"))) break;
      seen |= 1u << index;
      at_ = start + read_value(line, index < kTagCount ? tags_[index] : unused_);
    }
    return seen != 0;
  }

  // Reads a tag's value, and returns the tag's length. The value ends at `"]`, since many programs
  // escape neither quotes nor backslashes. At the end of a line, `"` or `]` alone also ends it.
  size_t read_value(std::string_view line, std::string& value) const {
    value.clear();
    while (is_space(line.back())) line.remove_suffix(1);
    for (size_t at = line.find('"') + 1; at < line.size(); ++at) {
      if (line[at] == '"') {
        const size_t bracket = std::min(line.find_first_not_of(' ', at + 1), line.size());
        if (bracket == line.size() || is_tag_at(at_ + bracket)) return bracket;
        if (line[bracket] == ']') return bracket + 1;
      } else if (line[at] == ']' && at + 1 == line.size()) {
        return line.size();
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
    const bool has_control = std::ranges::any_of(tags_[tag("timecontrol")], is_digit);
    int depth = 0;
    for (int lines = skip_space(); at_ < text_.size() && !is_tag_at(at_); lines = skip_space()) {
      // A game that has no tags may follow one that has no result.
      if (lines > 1 && depth == 0 && moves_.size() > 1 && at_first_move()) break;
      if (at_ - start_ > kMaxGameBytes) throw RecordError(kPastALimit, "it is longer than 1 MB");
      if (next() == '{') {
        const float clock = clock_in(take_comment(), has_control);
        if (depth == 0 && !clocks_.empty() && !std::isnan(clock)) clocks_.back() = clock;
      } else if (next() == '(' || next() == ')') {
        depth += text_[at_++] == '(' ? 1 : -1;
        if (depth < 0) throw RecordError(kUnreadable, "a variation ends that did not begin");
        if (depth > kMaxVariationDepth)
          throw RecordError(kPastALimit, "variations nest too deeply");
      } else if (depth > 0) {
        take_word();
      } else if (const std::string_view result = take_result(); !result.empty()) {
        return result;
      } else {
        read_word(take_word());
      }
    }
    if (depth > 0) throw RecordError(kUnreadable, "a variation is not closed");
    return {};
  }

  // Consumes and returns the result here, if any, and skips a remark on its line such as "ff".
  std::string_view take_result() {
    if (next() > '1' && next() <= 'z') return {};
    const std::string_view rest = text_.substr(at_, kLongestRemark);
    const auto [result, length] = result_at(rest);
    if (result.empty()) return {};
    if (result == kOpen && rest.starts_with('0') && !is_forfeit(length)) {
      if (is_castling_in_zeros(rest)) return {};
      throw RecordError(kUnreadable, "a result such as 0 - 0 stands among the moves");
    }
    const std::string_view remark = rest.substr(0, rest.find_first_of("{[;\r\n"));
    at_ += names_a_square(remark) ? length : remark.size();
    return result;
  }

  // Whether the 0-0 here is a double forfeit and not castling. It must end the game and not follow
  // a move number. The Result tag must also say so, or else have no result while castling is
  // illegal.
  bool is_forfeit(size_t length) {
    const size_t start = std::exchange(at_, at_ + length);
    skip_preface();
    const bool is_last =
        at_ == text_.size() || is_tag_at(at_) || equals_in_any_case(text_.substr(at_, 2), "ff");
    at_ = start;
    const auto [tagged, tag_length] = result_at(tags_[tag("result")]);
    if (follows_number_ || !is_last || !(tagged.empty() || tagged == kOpen)) return false;
    const uint8_t king = uint8_t(position_.king(position_.mover));
    return tag_length > 1 || file_of(king) != 4 || !position_.allows({king, uint8_t(king + 2)});
  }

  // Consumes one token. It splits off a result or move number joined to a move (Qf31-0, e52.Nf3).
  std::string_view take_word() {
    const size_t start = at_++;
    for (bool has_move = false; at_ < text_.size() && text_[start] != '*'; ++at_) {
      const char letter = next(), last = text_[at_ - 1];
      if (ends_word(letter) || at_hard_space()) break;
      const bool is_round = letter == 'O' || letter == '0';
      if ((is_digit(letter) && last >= 'a' && last <= 'h') || (is_round && ends_dash(last))) {
        has_move = true;
      } else if (has_move && (is_digit(letter) || text_.substr(at_, 2) == kHalf)) {
        break;
      }
    }
    return text_.substr(start, at_ - start);
  }

  // Plays the token's move, if any. A token is a move, its number, both, or an annotation ($1, !?).
  void read_word(std::string_view word) {
    const bool is_number = is_digit(word[0]) || word[0] == '.';
    if (is_number && !is_castling_in_zeros(word)) {
      word.remove_prefix(std::ranges::find_if_not(word, is_digit) - word.begin());
    }
    while (take(word, ".") || take(word, "\u2026")) continue;
    const bool lacks_its_move = std::exchange(follows_number_, is_number && word.empty());
    if (word == "--" || word == "Z0" || word == "@@@@") {
      throw RecordError("a null move", "one side passes");
    }
    // Right after a move number, N is a truncated knight move, and not the sign for a novelty.
    if (word.empty() || (is_annotation(word) && !(lacks_its_move && word == "N"))) return;
    if (std::ranges::none_of(word, is_letter) && !is_castling_in_zeros(word)) return;
    if (std::ssize(moves_) == kMaxPlies) throw RecordError(kPastALimit, "it has too many moves");
    moves_.push_back(read_move(position_, word));
    clocks_.push_back(NAN);
    position_ = position_.after(moves_.back());
  }

  void settle_result(std::string_view ending) {
    std::string_view tagged = tags_[tag("result")];
    take_spaces(tagged);
    std::string_view result = result_at(tagged).name;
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
    const auto stray = has_strays_ ? std::ranges::find_if(tags_, has_stray_byte) : tags_.end();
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
  const bool has_strays_ = has_stray_byte(text_);
  size_t at_ = 0, start_ = 0;
  size_t counted_ = 0, lines_ = 0;  // there are `lines_` line ends before offset `counted_`
  bool is_past_tags_ = false, follows_number_ = false;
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

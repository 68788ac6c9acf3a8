// Reads a line of JSON. It uses the parser's events and not its tree, since a number must keep the
// digits that it was given.
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/serialize.hpp>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "collector/input/line_formats.h"

namespace logchute {
namespace {

class json_flattener {
 public:
  using text = boost::json::string_view;
  using failure = boost::system::error_code;

  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;

  json_flattener(member_visitor visit, bool has_quoted_floats)
      : visit_(visit), has_quoted_floats_(has_quoted_floats) {}

  bool on_object_begin(failure&) {
    if (in_array()) return open('{');
    if (!prefix_sizes_.empty()) name_ += '.';
    prefix_sizes_.push_back(name_.size());
    return true;
  }
  bool on_object_end(std::size_t members, failure&) {
    if (in_array()) return close('}');
    prefix_sizes_.pop_back();
    if (members == 0 && !prefix_sizes_.empty()) {
      name_.pop_back();
      visit_({name_, field_type::string, "{}"});
    }
    return true;
  }
  bool on_array_begin(failure&) { return open('['); }
  bool on_array_end(std::size_t, failure&) { return close(']'); }

  bool on_key(text last, std::size_t, failure&) {
    gather(last);
    if (in_array()) {
      append_to_array(quoted_token() + ':');
    } else {
      // A longer name is cut later anyway. Cutting it here bounds the work for each member.
      name_.resize(prefix_sizes_.back());
      name_.append(token_, 0, field_list::longest_name + 1);
    }
    token_.clear();
    return true;
  }

  bool on_string(text last, std::size_t, failure&) {
    gather(last);
    const bool is_float =
        has_quoted_floats_ && (token_ == "nan" || token_ == "inf" || token_ == "-inf");
    if (in_array()) token_ = quoted_token();
    return end_value(is_float ? field_type::floating : field_type::string);
  }
  bool on_int64(std::int64_t, text last, failure&) {
    return gather(last) && end_value(field_type::integer);
  }
  bool on_uint64(std::uint64_t, text last, failure&) {
    return gather(last) && end_value(field_type::integer);
  }
  bool on_double(double value, text last, failure&) {
    return gather(last) &&
           end_value(std::isfinite(value) ? field_type::floating : field_type::string);
  }
  bool on_bool(bool value, failure&) {
    return gather(value ? "true" : "false") && end_value(field_type::boolean);
  }
  bool on_null(failure&) { return !in_array() || append_to_array("null"); }

  bool on_key_part(text part, std::size_t, failure&) { return gather(part); }
  bool on_string_part(text part, std::size_t, failure&) { return gather(part); }
  bool on_number_part(text part, failure&) { return gather(part); }
  static bool on_document_begin(failure&) { return true; }
  static bool on_document_end(failure&) { return true; }
  static bool on_comment_part(text, failure&) { return true; }
  static bool on_comment(text, failure&) { return true; }

 private:
  [[nodiscard]] bool in_array() const { return array_depth_ != 0; }
  [[nodiscard]] std::string quoted_token() const { return boost::json::serialize(text(token_)); }

  bool gather(text part) {
    token_.append(part.data(), part.size());
    return true;
  }

  bool end_value(field_type type) {
    if (in_array()) {
      append_to_array(token_);
    } else {
      visit_({name_, type, token_});
    }
    token_.clear();
    return true;
  }

  bool append_to_array(std::string_view piece) {
    if (!array_.empty() && std::string_view("[{:").find(array_.back()) == std::string_view::npos) {
      array_ += ',';
    }
    array_ += piece;
    return true;
  }
  bool open(char bracket) {
    ++array_depth_;
    return append_to_array({&bracket, 1});
  }
  bool close(char bracket) {
    array_ += bracket;
    if (--array_depth_ == 0) visit_({name_, field_type::string, std::exchange(array_, {})});
    return true;
  }

  member_visitor visit_;
  bool has_quoted_floats_;  // whether "nan", "inf" and "-inf" stand for floats
  std::string name_;
  std::vector<std::size_t> prefix_sizes_;  // for each open object, where its keys go in name_
  std::string token_;                      // the key or the value that is being read
  std::string array_;                      // the text of the outermost open array
  std::size_t array_depth_ = 0;            // the open arrays, and the open objects inside them
};

// Python writes NaN and Infinity, which are not JSON. Returns the line with strings in their place,
// or nothing if it has none.
std::optional<std::string> quote_special_floats(std::string_view line) {
  constexpr std::pair<std::string_view, std::string_view> spellings[] = {
      {"NaN", R"("nan")"}, {"Infinity", R"("inf")"}, {"-Infinity", R"("-inf")"}};
  std::optional<std::string> repaired;
  std::size_t copied = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '\\') {
      ++at;
    } else if (line[at] == '"') {
      in_string = !in_string;
    } else if (!in_string && at >= copied) {
      for (const auto& [bare, quoted] : spellings) {
        if (!line.substr(at).starts_with(bare)) continue;
        if (!repaired) repaired.emplace();
        repaired->append(line.substr(copied, at - copied)).append(quoted);
        copied = at + bare.size();
      }
    }
  }
  if (repaired) repaired->append(line.substr(copied));
  return repaired;
}

}  // namespace

bool read_json_line(std::string_view line, member_visitor visit) {
  const std::size_t start = line.find_first_not_of(" \t");
  if (start == std::string_view::npos || line[start] != '{') return false;
  const std::optional<std::string> repaired = quote_special_floats(line);
  if (repaired) line = *repaired;
  boost::json::parse_options options;
  options.max_depth = 128;
  options.allow_invalid_utf8 = true;
  options.allow_trailing_commas = true;
  boost::json::basic_parser<json_flattener> parser(options, visit, repaired.has_value());
  boost::system::error_code malformed;
  const std::size_t used = parser.write_some(false, line.data(), line.size(), malformed);
  return !malformed && used == line.size();
}

}  // namespace logchute

#include "collector/config/toml_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "shared/util/bytes.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

constexpr std::size_t largest_file = MiB;
// The parser recurses once for each dot in a key, so this bounds its stack.
constexpr std::size_t longest_line = 4 * KiB;
constexpr int deepest_table = 3;

// Reads through a stream, since the file may be a pipe.
std::string text_of_file(const std::string& path) {
  std::ifstream file(os_path(path), std::ios::binary);
  std::string text(largest_file + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) {
    throw error("cannot read " + path + ": " + std::generic_category().message(errno));
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (text.size() > largest_file) throw error(path + " is over 1 MiB; is it the right file?");
  // An empty file is an error, because an editor or a deployment may be rewriting the file.
  if (text.empty()) throw error(path + " is empty; for the defaults, write version = 1 in it");
  if (text.find('\0') != std::string::npos) {
    throw error(path + " is not UTF-8 text, perhaps UTF-16; save it as UTF-8");
  }
  return text;
}

// Advice for the common mistakes in hand-written TOML.
std::string cure_for(const std::string& line, std::string_view description) {
  if (description.find("utf-8") != std::string_view::npos) return "; save the file as UTF-8";
  if (description.find("redefine") != std::string_view::npos) {
    return "; set each key once, and head a table that is repeated with [[two brackets]]";
  }
  if (line.find('\r') < line.size() - 1) return "; save the file with LF or CRLF line ends";
  if (line.find("\xC2\xA0") != std::string::npos)
    return "; the line has a no-break space, so retype it";
  if (line.find('\\') != std::string::npos) return "; put backslashes in 'single quotes'";
  if (line.find('=') == std::string::npos) return "; write KEY = VALUE";
  return line.find('"') == std::string::npos ? "; put the value in \"straight quotes\"" : "";
}

class converter {
 public:
  explicit converter(const std::string& path)
      : path_(path), folder_(to_utf8(std::filesystem::absolute(to_path(path)).parent_path())) {}

  [[nodiscard]] section convert(const toml::table& table, int depth) const {
    section result{where(table)};
    if (depth > deepest_table) throw error(result.where + ": no table lies this deep");
    std::vector<std::pair<std::string, const toml::node*>> in_order;
    for (const auto& [key, node] : table) in_order.emplace_back(key.str(), &node);
    std::ranges::stable_sort(in_order, {},
                             [](const auto& in) { return in.second->source().begin.line; });

    for (const auto& [key, node] : in_order) {
      setting next{absl::AsciiStrToLower(key), where(*node), folder_};
      std::ranges::replace(next.key, '_', '-');
      if (const setting* same = result.find(next.key)) {
        throw error(next.label() + ": it is set at " + same->where + " too; keep one");
      }
      if (const toml::array* list = node->as_array()) {
        for (const toml::node& item : *list) add(item, next, depth);
      } else {
        add(*node, next, depth);
      }
      result.settings.push_back(std::move(next));
    }
    return result;
  }

 private:
  [[nodiscard]] std::string where(const toml::node& node) const {
    return fmt::format("{}:{}", path_, std::max(node.source().begin.line, toml::source_index{1}));
  }

  void add(const toml::node& item, setting& into, int depth) const {
    if (const toml::table* table = item.as_table()) {
      into.tables.push_back(convert(*table, depth + 1));
    } else if (item.is_array()) {
      throw error(into.label() + ": a list cannot hold a list");
    } else if (const auto* text = item.as_string()) {
      into.values.push_back(text->get());
    } else if (const auto* number = item.as_integer()) {
      into.values.push_back(std::to_string(number->get()));
    } else {
      std::ostringstream written;
      item.visit([&](const auto& value) { written << value; });
      into.values.push_back(written.str());
    }
  }

  std::string path_;
  std::string folder_;
};

}  // namespace

section read_toml(const std::string& path) {
  const std::string text = text_of_file(path);
  const std::vector<std::string> lines = absl::StrSplit(text, '\n');
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].size() <= longest_line) continue;
    throw error(fmt::format("{}:{}: the line is over 4 KiB; break it up", path, i + 1));
  }
  try {
    return converter(path).convert(toml::parse(text), 0);
  } catch (const toml::parse_error& failure) {
    const std::size_t line = std::clamp<std::size_t>(failure.source().begin.line, 1, lines.size());
    throw error(fmt::format("{}:{}: {}{}", path, line, failure.description(),
                            cure_for(lines[line - 1], failure.description())));
  }
}

}  // namespace logchute

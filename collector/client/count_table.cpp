#include "collector/client/count_table.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>

#include "shared/util/printable.h"
#include "shared/util/utf8.h"

namespace logchute {
namespace {

using table_line = std::vector<std::string>;

constexpr std::size_t longest_bar = 20;
constexpr std::size_t widest_column = 60;  // a longer value shifts only the rest of its own line

class count_table {
 public:
  count_table(const count_request& request, const std::vector<count_row>& rows, bool bars)
      : request_(request), bars_(bars) {
    for (const count_row& row : rows) {
      largest_ = std::max(largest_, row.count);
      has_sources_ |= !row.source.empty();
    }
  }

  [[nodiscard]] table_line heading() const {
    table_line keys;
    for (const std::string& key : request_.keys) keys.push_back(printable(key));
    return line("time", "count", "", keys, "source");
  }

  [[nodiscard]] table_line cells_of(const count_row& row) const {
    table_line values;
    for (const std::optional<field>& each : row.values) {
      values.push_back(!each ? "-" : each->value.empty() ? "\"\"" : printable(each->value));
    }
    const std::string time =
        absl::FormatTime("%Y-%m-%d %H:%M:%E*S", absl::FromUnixNanos(row.start_ns),
                         absl::FixedTimeZone(request_.utc_offset));
    std::string bar;
    for (std::uint64_t drawn = 0; drawn * largest_ < row.count * longest_bar; ++drawn) bar += "█";
    return line(time, std::to_string(row.count), bar, values, printable(row.source));
  }

 private:
  [[nodiscard]] table_line line(const std::string& time, const std::string& count,
                                const std::string& bar, const table_line& values,
                                const std::string& source) const {
    table_line cells;
    if (request_.every.count() != 0) cells.push_back(time);
    cells.push_back(
        fmt::format("{:>{}}", count, std::max<std::size_t>(std::to_string(largest_).size(), 5)));
    if (bars_) cells.push_back(bar);
    cells.insert(cells.end(), values.begin(), values.end());
    if (has_sources_) cells.push_back(source);
    return cells;
  }

  const count_request& request_;
  const bool bars_;
  std::uint64_t largest_ = 0;
  bool has_sources_ = false;
};

}  // namespace

void write_count_table(const count_request& request, const std::vector<count_row>& rows, bool bars,
                       output& out) {
  if (request.keys.empty() && request.every.count() == 0) {
    return out.append(fmt::format("{}\n", rows.front().count));
  }
  const count_table table(request, rows, bars);
  std::vector<std::size_t> widths(table.heading().size());
  const auto measure = [&](const table_line& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(characters_in(cells[i]), widest_column));
    }
  };
  const auto write = [&](const table_line& cells) {
    std::string line;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      line += cells[i];
      line.append(widths[i] - std::min(widths[i], characters_in(cells[i])) + 2, ' ');
    }
    absl::StripTrailingAsciiWhitespace(&line);
    out.append(line + '\n');
  };
  measure(table.heading());
  for (const count_row& row : rows) measure(table.cells_of(row));
  write(table.heading());
  for (const count_row& row : rows) write(table.cells_of(row));
}

}  // namespace logchute

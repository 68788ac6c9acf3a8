#include "shared/queue/name.h"

#include <algorithm>

#include "logchute/queue.h"
#include "shared/platform/platform.h"
#include "shared/queue/layout.h"
#include "shared/util/hash.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

constexpr std::string_view extension = ".queue";
constexpr std::size_t longest_plain_name = sizeof layout::description::name;

bool is_control(char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7f; }

// Characters that mean the same in every shell and on every file system, even one that ignores
// case.
bool is_plain(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_' || c == '.';
}

std::string hex(std::uint64_t value, int digits) {
  std::string text;
  while (digits-- > 0) text += "0123456789abcdef"[value >> 4 * digits & 15];
  return text;
}

// A short name whose characters all pass is_plain() is used unchanged. Any other name is
// simplified, and gets a hash that keeps it distinct.
std::string file_name_for(const std::string& name) {
  std::string simple = name.substr(0, 48);
  std::ranges::replace_if(simple, std::not_fn(is_plain), '_');
  return simple == name ? name : simple + '+' + hex(hash(name), 16);
}

}  // namespace

queue_name::queue_name(std::string_view typed) : name(typed) {
  if (name.empty()) name = platform::environment("LOGCHUTE_QUEUE");
  if (name.empty()) name = "default";
  if (std::ranges::any_of(name, is_control)) {
    throw error("the name of " + label() + " has a control character; leave it out");
  }
  if (platform::has_path_separator(name)) {
    std::error_code failed;
    const auto absolute = std::filesystem::absolute(to_path(name), failed);
    if (failed || !absolute.has_filename()) {
      throw error(label() + " is not the path of a file; name one, like /var/lib/app/log.queue");
    }
    path = to_utf8(absolute);
  } else if (name.size() > longest_plain_name) {
    throw error("the queue's name is " + std::to_string(name.size()) + " bytes long; use at most " +
                std::to_string(longest_plain_name));
  } else {
    path = platform::queue_path_prefix() + file_name_for(name) + std::string(extension);
  }
}

std::string queue_name::label() const { return "queue \"" + printable(name) + '"'; }

const std::string& queue_name::anywhere() const {
  return platform::has_path_separator(name) ? path : name;
}

std::string queue_name::option() const {
  if (name == "default") return "";
  return " --queue " + shell_word(anywhere());
}

std::string queue_name::stem() const {
  if (platform::has_path_separator(name)) return to_utf8(to_path(path).stem());
  const bool usable = name.size() <= 200 && name.find_first_of("\\:*?\"<>|") == std::string::npos;
  return usable ? name : file_name_for(name);
}

std::vector<std::string> list_queues() {
  const std::string prefix = platform::queue_path_prefix();
  std::vector<std::string> names;
  each_in_folder(to_path(prefix).parent_path(), [&](const std::string& path) {
    if (!path.starts_with(prefix) || !path.ends_with(extension)) return;
    try {
      layout::description fixed{};
      const auto file = platform::file::open(path);
      if (!file || !file->read_start(&fixed, sizeof fixed) || fixed.magic != layout::magic) return;
      file->check_private(path, "");
      names.emplace_back(fixed.name, std::min<std::size_t>(fixed.name_size, sizeof fixed.name));
    } catch (const error&) {
      return;  // skip a queue that belongs to another user
    }
  });
  std::ranges::sort(names);
  return names;
}

std::string shell_word(const std::string& text) {
  const bool plain = std::ranges::all_of(text, [](char c) { return is_plain(c) || c == '/'; });
  return plain ? text : platform::quoted_for_shell(text);
}

}  // namespace logchute

// Renders any bytes as an entry, in every format and for every kind of file. The same entry must
// give the same text again, and JSON must be one valid object a line.
#include <boost/json/parse.hpp>

#include "collector/file/file_text.h"
#include "tests/fuzz/require.h"

namespace {

using namespace logchute;

std::string rendered(file_text& file, std::string_view plain) {
  std::string text;
  output out([&](std::string_view bytes) { text += bytes; });
  file.render(plain, out);
  out.flush();
  return text;
}

void check(std::string_view plain) {
  for (const format style : {format::text, format::message, format::json}) {
    for (const auto holds : {file_options::part::all, file_options::part::small}) {
      file_text file({.style = style, .holds = holds, .large_size = 40, .large_file = "large.log"});
      const std::string text = rendered(file, plain);
      require(text == rendered(file, plain));
      if (style != format::json) continue;
      boost::system::error_code failed;
      require(text.find('\n') == text.size() - 1 && boost::json::parse(text, failed).is_object());
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view input(data, size);
  for (const entry item : entries(input)) check(item.bytes());

  // Few inputs get an entry's size right, so each is also tried as a body.
  byte_buffer plain;
  put(append_entry(plain, {1, static_cast<std::uint32_t>(size), entry_kind::log}), input);
  check(plain.view());
  return 0;
}

// The standard streams, as the commands need them. All text is UTF-8.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace logchute::platform {

// Thrown if the reader of standard output has gone, as `head` does when it has seen enough.
struct output_closed {};

// Whether standard output is a terminal. If it is, this also enables colour codes on Windows.
bool output_is_terminal();
// Whether standard error is a terminal.
bool messages_go_to_terminal();
bool is_terminal(const std::string& path);

struct terminal_size {
  std::size_t rows = 24;
  std::size_t columns = 80;
};
// The size of standard output's terminal, or 24 by 80 if there is none. Neither number is 0.
terminal_size size_of_terminal();

// Writes all the bytes to standard output. Throws output_closed, or logchute::error.
void write_output(std::string_view bytes);
// Throws output_closed if the reader of standard output has gone.
void check_output();

// Writes a whole line to standard error or, in a Windows service, to the event log.
void write_message(std::string_view line);

// Waits for standard input, and returns the bytes that have arrived, with their line ends
// unchanged. Returns no bytes at the end of the input. Throws logchute::error.
std::string read_input();

}  // namespace logchute::platform

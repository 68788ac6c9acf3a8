// What a program needs from the operating system to start a copy of itself, and to be that copy.
// Text is UTF-8. Failures throw logchute::error.
#pragma once

#include <string>
#include <vector>

namespace logchute::platform {

// The path of the file from which this process was started.
std::string program_path();

// Whether program_path() still leads to this program after its file has been replaced or deleted.
bool program_path_survives_replacement();

// Whether a copy that is started now could have rights that its user does not have.
bool copy_would_have_privileges();

// This process's arguments, starting with argv[0].
std::vector<std::string> command_line_words();

// Prepares the copy to be a collector (the process that delivers the queue's log records). It runs
// after the application's static initialisers have run.
void become_collector();

}  // namespace logchute::platform

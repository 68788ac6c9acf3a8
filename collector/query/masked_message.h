// Makes a template for a message that arrived formatted.
#pragma once

#include <string>
#include <string_view>

namespace logchute {

// The message's first line, with {} for each number, UUID and hexadecimal id, cut after 200 bytes.
//
// The result does not depend on the value or the length of a decimal number, or of a hexadecimal
// one with 8 digits or more. So one message can stand for all with its pattern in the journal.
std::string masked_message(std::string_view message);

}  // namespace logchute

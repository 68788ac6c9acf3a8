// Derives a template, such as "took {} ms", from a message that has no format string.
#pragma once

#include <string>
#include <string_view>

namespace logchute {

// The message's first line, with {} for each number, UUID and hexadecimal id, cut after 200 bytes.
//
// The result does not depend on the value or the length of a decimal number, or of a hexadecimal
// one with 8 digits or more. So a journal query needs to mask only one message of a group that
// differs only in such numbers.
std::string masked_message(std::string_view message);

}  // namespace logchute

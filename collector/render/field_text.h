// Fields as text for people, in the form NAME=VALUE.
#pragma once

#include <string>
#include <string_view>

#include "shared/record/fields.h"

namespace logchute {

// A name or a value is put in quotes if it could be misread, as in user="eve admin=true".
void append_field_text(const field& item, std::string& out);

// Appends a space and the text of each field that the record's message does not already show.
void append_unshown_fields(const record& item, std::string& out);

// Returns the longest part of `text` that has no separator, quote or escape. If `text` occurs in
// the output of the functions above, that part occurs unchanged in one name or value. A search uses
// it to skip records quickly.
std::string_view longest_copied_part(std::string_view text);

}  // namespace logchute

// Fields as text for people, in the form NAME=VALUE.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shared/record/fields.h"

namespace logchute {

// A name or a value is put in quotes if it could be misread, as in user="eve admin=true".
void append_field_text(const field& item, std::string& out);

// Appends a space and the text of each field that the record's message does not already show.
void append_unshown_fields(const record& item, std::string& out);

// Returns the parts of `text` that have no separator, quote or escape, the longest first. If `text`
// occurs in the output of the functions above, each part occurs unchanged in one name or value. So
// a search can quickly skip a record that lacks one of the parts.
std::vector<std::string_view> copied_parts(std::string_view text);

}  // namespace logchute

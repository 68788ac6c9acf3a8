// Writes a record with the key names of the Elastic Common Schema (ECS), for an index that uses it.
#pragma once

#include <span>

#include "collector/render/output.h"
#include "shared/record/fields.h"

namespace logchute {

// Writes JSON members without the braces around them, and without the time. Unless
// `process_is_object`, the key "process" holds the process's name, and not an object as in ECS.
void append_ecs_members(const record& item, std::span<const field> fields, bool process_is_object,
                        output& out);

}  // namespace logchute

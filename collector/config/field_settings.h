// The options that add fields to every record, and that keep fields out of every output.
#pragma once

#include "collector/base/option_set.h"
#include "collector/deferred/field_rules.h"
#include "collector/forward/forward_options.h"

namespace logchute {

void add_field_options(option_set& target, field_rules& rules);

// Makes the forwarder drop the same fields, since the journal may hold records older than the rule.
// A label called service.name becomes the forwarder's default for that OTLP attribute.
void apply_field_rules(const field_rules& rules, forward_options& forwarder);

}  // namespace logchute

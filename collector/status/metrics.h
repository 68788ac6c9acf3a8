// Converts the collector's JSON status to Prometheus's text format, for the /metrics endpoint.
#pragma once

#include <string>

#include "collector/status/status.h"

namespace logchute {

constexpr std::string_view metrics_media_type = "text/plain; version=0.0.4; charset=utf-8";

std::string to_metrics(json_view status);

}  // namespace logchute

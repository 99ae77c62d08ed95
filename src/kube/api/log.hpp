// Lines for standard error. A thread of its own writes them, so a reader that stops reading holds up nothing else.
#pragma once

#include <string_view>

namespace ecache::kube::api {

// Never waits. Lines that do not fit in the backlog are counted and dropped.
void log(std::string_view text);

// Waits until the backlog is written, but no more than a second.
void flush_log();

}  // namespace ecache::kube::api

// SPDX-License-Identifier: Apache-2.0
//
// CRI's log files. Each line is a record: "TIME STREAM F TEXT", or with P for a part of a line.
#pragma once

#include <functional>
#include <string>

#include "keelson/base/context.h"
#include "keelson/node/streams.h"

namespace keelson::cri {

// Where a log's file goes when it is full.
inline std::string OlderLogPath(const std::string& path) { return path + ".1"; }

// Reads the older file and then the one at `path`. To follow, it goes on into the files that take
// that one's place, for as long as `is_running`.
absl::Status ReadLogFiles(const Context& ctx, const std::string& path, const node::LogQuery& query,
                          const node::LogSink& sink,
                          const std::function<absl::StatusOr<bool>()>& is_running);

}  // namespace keelson::cri

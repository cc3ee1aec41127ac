// SPDX-License-Identifier: Apache-2.0
//
// The options of each verb, read from the request and checked as Kubernetes checks them: a value of
// the wrong type is BadRequest, and a wrong value or combination is Invalid.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "apiserver/exchange.h"
#include "keelson/meta/field_error.h"
#include "keelson/rest/call.h"

namespace keelson::apiserver {

// The `timeout` parameter, or `limit` if that is shorter.
absl::StatusOr<absl::Duration> ReadTimeout(const Query& query, absl::Duration limit);

absl::StatusOr<rest::ListOptions> ReadListOptions(const Exchange& exchange);

struct WatchRequest {
  rest::WatchOptions options;
  std::int64_t timeout_seconds = 0;  // 0 leaves it to the server.
};
absl::StatusOr<WatchRequest> ReadWatchRequest(const Exchange& exchange);

enum class FieldValidation { kIgnore, kWarn, kStrict };

inline constexpr std::size_t kMaxFieldManagerSize = 128;

struct WriteOptions {
  bool dry_run = false;
  FieldValidation field_validation = FieldValidation::kWarn;
  bool apply = false;
  bool force = false;
};
// `kind` is what an error calls them: "CreateOptions" or "UpdateOptions". `errors` are those
// found in them so far.
absl::StatusOr<WriteOptions> ReadWriteOptions(const Query& query, std::string_view kind,
                                              FieldErrors errors = {});
absl::StatusOr<WriteOptions> ReadPatchOptions(const Query& query, PatchType type);

// From the body if there is one, and only otherwise from the query.
absl::StatusOr<rest::DeleteOptions> ReadDeleteOptions(const Exchange& exchange);

}  // namespace keelson::apiserver

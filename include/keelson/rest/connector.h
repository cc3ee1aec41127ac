// SPDX-License-Identifier: Apache-2.0
//
// The verb behind a pod's log, exec, attach and portforward: a subresource that another server
// answers, for as long as that takes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "keelson/base/value.h"
#include "keelson/rest/locator.h"

namespace keelson::rest {

struct ConnectParameter {
  // A time is in RFC 3339. Texts are given once each, and ports also with commas between.
  enum class Type { kText, kFlag, kInteger, kTime, kTexts, kPorts };

  std::string_view name;
  Type type = Type::kText;
};

struct Destination {
  Location location;
  // The path and the query, percent-encoded.
  std::string target;
  // What errors call it, such as `node "a"`.
  std::string description;
};

// Give it a Route with a subresource. The backend gets none of the caller's credentials, and its
// redirects are not followed. Its refusal becomes a Status with its code and text.
class Connector : public virtual Service {
 public:
  // The kind of the options, such as "PodExecOptions", of a subresource whose requests upgrade. It
  // takes GET and POST, and is admitted as a connection. If empty, it is text that is read by GET.
  virtual std::string_view options_kind() const = 0;

  virtual std::span<const ConnectParameter> parameters() const = 0;

  // What a request must ask to upgrade to. If empty, that is left to the backend.
  virtual std::string_view protocol() const { return {}; }
  // Whether a GET, as a WebSocket's handshake is, must be allowed the verb `create` too.
  virtual bool needs_create() const { return false; }

  // `options` has a member for each parameter that was given, but for false flags and empty texts.
  // One of kTexts is null if it was not.
  // The caller has been authorized and admitted. Nothing gives 204.
  virtual absl::StatusOr<std::optional<Destination>> Connect(const Call& call,
                                                             const Value& options) = 0;
};

}  // namespace keelson::rest

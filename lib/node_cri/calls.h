// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/node_cri/cri.h"
#include "keelson/rpc/channel.h"
#include "node_cri/labels.h"

#define KEELSON_CRI_RUNTIME(method) "/runtime.v1.RuntimeService/" method
#define KEELSON_CRI_IMAGES(method) "/runtime.v1.ImageService/" method

namespace keelson::cri {

inline Id IdMessage(const std::string& id) {
  Id message;
  message.set_id(id);
  return message;
}

inline absl::Status UnlessGone(const absl::Status& status) {
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

// The connection to a runtime. Thread-safe.
class Calls {
 public:
  // `options` must outlive it.
  Calls(const node::CriRuntimeOptions& options, const std::string& target)
      : options_(options), channel_({.target = target}) {}

  rpc::Channel& channel() { return channel_; }

  absl::Status Explain(const absl::Status& status) const {
    if (!absl::IsUnavailable(status) && !absl::IsUnimplemented(status)) return status;
    return absl::UnavailableError(
        Cat("no CRI v1 runtime answers at ", Quote(options_.endpoint), ": ", status.message()));
  }

  template <typename Reply = Id>
  absl::StatusOr<Reply> Ask(const Context& ctx, const char* method,
                            const rpc::WireMessage& request = Id()) {
    Reply reply;
    KEELSON_RETURN_IF_ERROR(
        Explain(channel_.Call(ctx.WithTimeout(options_.timeout), method, request, reply)));
    return reply;
  }

 private:
  const node::CriRuntimeOptions& options_;
  rpc::Channel channel_;
};

}  // namespace keelson::cri

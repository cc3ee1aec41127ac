// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "keelson/client/client.h"
#include "keelson/http/message.h"

namespace keelson::node {

// Whether the caller may use the node's `proxy`, or else the `narrower` subresource, if there is
// one.
//
// Unauthorized: it has no credentials, or bad ones. Forbidden: it may not. InternalError: the
// server cannot be asked.
absl::Status CheckApiCaller(const Context& ctx, const Client& client, const std::string& node_name,
                            const http::Request& request, const std::string& narrower);

}  // namespace keelson::node

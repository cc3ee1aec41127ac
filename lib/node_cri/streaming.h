// SPDX-License-Identifier: Apache-2.0
//
// A client of a runtime's streaming server. It speaks SPDY, since no other protocol that
// containerd 1.6 has can close one direction alone. Each `url` is what the runtime answered with.
#pragma once

#include <cstdint>
#include <string>

#include "keelson/http/duplex.h"
#include "keelson/node/streams.h"

namespace keelson::cri {

// Opens what `opened` says, which is what the runtime was told. Returns the exit code.
absl::StatusOr<int> StreamProcess(const Context& ctx, const std::string& url,
                                  const node::ProcessStreams::Opened& opened,
                                  node::ProcessStreams& streams);

absl::Status StreamPort(const Context& ctx, const std::string& url, std::uint16_t port,
                        http::Duplex& caller);

}  // namespace keelson::cri

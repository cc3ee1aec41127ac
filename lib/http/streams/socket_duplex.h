// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include "http/streams/channel.h"
#include "keelson/http/duplex.h"

namespace keelson::http {

// `early` is what has been read from the channel already.
std::unique_ptr<Duplex> MakeSocketDuplex(std::shared_ptr<Channel> channel, std::string early);

}  // namespace keelson::http

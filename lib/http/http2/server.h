// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include "http/server/service.h"
#include "http/streams/channel.h"

namespace keelson::http {

// The task that serves a client whose handshake has chosen HTTP/2.
std::shared_ptr<Task> MakeHttp2Server(Service& service, std::unique_ptr<Channel> channel,
                                      std::string peer);

}  // namespace keelson::http

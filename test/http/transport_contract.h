// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>

#include "keelson/http/transport.h"

namespace keelson::test {

// Gives a transport that reaches the handler, and keeps any server for that alive.
using ConnectToHandler =
    std::function<std::shared_ptr<http::Transport>(std::shared_ptr<http::Handler>)>;

// Checks what every Transport promises, in sections of the current test case. Another suite can
// use it by adding transport_contract.cc to its sources.
void CheckTransportContract(const ConnectToHandler& connect);

}  // namespace keelson::test

// SPDX-License-Identifier: Apache-2.0
//
// What stands between a run's clients and its server.
#pragma once

#include <functional>
#include <memory>

#include "keelson/http/message.h"
#include "testing/simulation/stage.h"

namespace keelson::testing::simulation {

// For one life's client: its requests meet its faults.
std::shared_ptr<http::Handler> FrontOfLife(Stage& stage, Life& life,
                                           std::shared_ptr<http::Handler> server);

// For the Env's clients. `around` is given each request of the scenario's own thread to make.
using AroundRequest =
    std::function<void(const Context&, bool writes, const std::function<void()>& make)>;
std::shared_ptr<http::Handler> FrontOfEnv(Stage& stage, AroundRequest around,
                                          std::shared_ptr<http::Handler> server);

}  // namespace keelson::testing::simulation

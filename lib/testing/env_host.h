// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include "keelson/testing/env.h"
#include "testing/program_state.h"

namespace keelson::testing {

// What runs an Env on time and threads of its own, as a simulation does. It outlives the Env.
class EnvHost {
 public:
  virtual std::shared_ptr<Storage> Observe(std::shared_ptr<Storage> storage) = 0;
  // For the requests of all its clients.
  virtual std::shared_ptr<http::Handler> Front(std::shared_ptr<http::Handler> server) = 0;

  virtual Context context() const = 0;
  virtual Context ContextOfAwait() const = 0;
  virtual absl::Status Settle() = 0;
  virtual absl::Status RunFor(absl::Duration duration) = 0;

 protected:
  ~EnvHost() = default;

  Env NewEnv(EnvOptions options) { return {std::move(options), this}; }
  // `in_front` may be empty.
  static ProgramHost HostProgram(const Env& env, const User& user, std::string name,
                                 const Middleware& in_front);

  friend class Env;
};

}  // namespace keelson::testing

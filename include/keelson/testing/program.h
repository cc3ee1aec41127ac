// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "keelson/controller/manager.h"
#include "keelson/meta/user.h"

namespace keelson::testing {

class ProgramState;

struct ProgramOptions {
  // Whose rights it has. With no name, an administrator's. A service account's namespace is the
  // client's default one, as in a pod.
  User user;
  // Its addresses are not used: an Env opens no port for it.
  ManagerOptions manager;
  // The Service by which manifests that the test applies name its webhooks. Without it, the Env
  // configures each as it is added: for a kind with several versions, also in the CRD, if that is
  // there by then. A Resource<T> converts by its own `versions` instead.
  std::optional<ObjectKey> webhook_service;
};

// A Manager that runs in an Env as a process does in a cluster: see Env::Start. While it is down,
// calls to its webhooks fail.
//
// For the test's own thread. It lives as long as its Env, which stops it.
class Program {
 public:
  // Adds controllers, webhooks and tasks, which must use the Manager's client.
  using SetUp = std::function<void(Manager&)>;

  Program(const Program&) = delete;
  ~Program();

  // Valid until the next Restart.
  Manager& manager() const;

  // As SIGKILL: no later request reaches the server, so a Lease stays held, and nothing more is
  // logged. Blocks until its threads have ended.
  void Kill();
  // As SIGTERM. Returns what Manager::Stop does.
  absl::Status Stop();
  // Kills it if it runs, and sets up a new Manager, which starts with empty caches.
  void Restart();

 private:
  friend class Env;
  explicit Program(std::unique_ptr<ProgramState> state);

  const std::unique_ptr<ProgramState> state_;
};

}  // namespace keelson::testing

// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "keelson/client/client.h"
#include "keelson/controller/controller.h"
#include "keelson/controller/informer.h"
#include "keelson/controller/leader_election.h"

namespace keelson {

struct ManagerOptions {
  // Confines the informers of namespaced kinds. Empty means all namespaces.
  std::string namespace_;
  // Selectors and transforms, for the kinds that need them. When the Manager begins to run, each
  // key must name a kind that it uses, a built-in one, or one that the server has.
  std::map<GroupKind, InformerOptions> informers;
  // With it, controllers and tasks run only while this Manager leads; caches are kept warm
  // throughout. A Manager that loses the lead stops them, stands again, and starts them anew.
  std::optional<LeaderElectionOptions> leader_election;
};

// Runs controllers and tasks, and one informer for each kind that they use. It runs once, and stops
// the controllers and tasks before the informers.
//
// Thread-safe and move-only. Add and GetCache do not block, and also work while it runs.
// Destruction stops it and waits.
class Manager {
 public:
  // Must return soon after its Context ends.
  using Task = std::function<absl::Status(const Context&)>;

  explicit Manager(Client client, ManagerOptions options = {});
  Manager(Manager&& other) noexcept;
  Manager& operator=(Manager&& other) noexcept;
  ~Manager();

  const Client& client() const;

  // The shared cache of a kind, which fills once the Manager runs. A controller or task starts only
  // when the caches that were handed out until then have synced.
  template <MessageType T>
  Cache<T> GetCache() {
    return Cache<T>(GetCache(KindOf<T>()));
  }
  ObjectCache GetCache(const Kind& kind);

  // Takes any Controller<T>.
  void Add(ObjectController controller);
  // Calls `task` on a thread of its own. If it fails or throws before its Context has ended, the
  // Manager stops with that error.
  void Add(std::string name, Task task);

  // Blocks until `ctx` ends or Stop is called, and everything has stopped; that is OK. Otherwise
  // returns the error of the task, informer or election that could not go on.
  // With default options, a kind or a Lease that the server refuses ends it after 30 seconds.
  //
  // InvalidArgument: a key of `informers` names no kind.
  // FailedPrecondition: it has been run before.
  absl::Status Run(const Context& ctx);

  // Runs in the background. Does nothing if it has been run before.
  void Start();
  // Waits until everything has stopped, and returns what Run does. Not for a controller or task of
  // this Manager to call.
  absl::Status Stop();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace keelson

// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "keelson/client/client.h"
#include "keelson/controller/controller.h"
#include "keelson/controller/informer.h"
#include "keelson/controller/leader_election.h"
#include "keelson/controller/webhook_server.h"

namespace keelson {

// A map that remembers a kind that it was given twice, where a plain one would drop the second.
class InformersByKind : public std::map<GroupKind, InformerOptions> {
 public:
  InformersByKind() = default;
  InformersByKind(std::initializer_list<value_type> entries);
  InformersByKind(map entries) : map(std::move(entries)) {}

  const std::optional<GroupKind>& repeated() const { return repeated_; }

 private:
  std::optional<GroupKind> repeated_;
};

struct ManagerOptions {
  // Short for one more of `namespaces`.
  std::string namespace_;
  // Confines the informers of namespaced kinds, which then need only a Role in each. None means
  // all.
  std::vector<std::string> namespaces;
  // For the kinds that need their own: `{For<Secret>({.labels = "app=db"})}`. When the Manager
  // begins to run, each key must name a kind that it uses, a built-in one, or one that the server
  // has.
  InformersByKind informers;
  // With it, controllers and tasks run only while this Manager leads; caches are kept warm
  // throughout. A Manager that loses the lead stops them, stands again, and starts them anew.
  std::optional<LeaderElectionOptions> leader_election;
  // HOST:PORT, such as ":8080", at which /healthz, /readyz and /metrics are served for as long as
  // the Manager runs, leader or not. Plain HTTP, with no credentials. The metrics are its client's.
  std::string monitoring_address;
  // Where its webhooks are served, once it has any.
  WebhookServerOptions webhooks;
  // Serves them in place of that port, as an Env does. Add calls it with each, and with the handler
  // that has them all. An error stops the Manager.
  std::function<absl::Status(const ObjectWebhook&, const std::shared_ptr<WebhookHandler>&)>
      host_webhook;
  // False turns InformerOptions::streaming_lists off for every kind.
  bool streaming_lists = true;
};

// Runs controllers and tasks, and one informer for each kind that they use. It runs once, and stops
// in this order: controllers and tasks, the lead, informers, every replica's tasks, the endpoints.
//
// Thread-safe and move-only. The calls that add, and GetCache, do not block, and also work while it
// runs. Destruction stops it and waits.
class Manager {
 public:
  // Must return soon after its Context ends, whose logger names the task.
  using Task = std::function<absl::Status(const Context&)>;
  // Says what is wrong, to anyone who can reach `monitoring_address`. It is called for each probe,
  // perhaps on several threads at once, and must return soon. If it throws, it has failed.
  using Check = std::function<absl::Status(const Context&)>;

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
  // Takes any Webhook<T>, and serves it on every replica, leader or not. It does not wait for
  // caches. The Manager is ready only while its port is open, and stops with any error of
  // WebhookHandler::Add or ServeWebhooks.
  void Add(const ObjectWebhook& webhook);
  // Calls `task` on a thread of its own. If it fails or throws before its Context has ended, the
  // Manager stops with that error.
  void Add(std::string name, Task task);
  // Likewise, but it waits for neither the lead nor a cache, as for a server that each replica
  // offers. `ready`, if given, is a readiness check of the same name.
  void AddOnEveryReplica(std::string name, Task task, Check ready = nullptr);

  void AddHealthCheck(std::string name, Check check);
  void AddReadyCheck(std::string name, Check check);
  // What /healthz and /readyz say, with no socket. A Manager is ready while it runs and is not
  // stopping, once all its caches have synced; it need not lead.
  //
  // Unavailable: the message names each check that fails, and why.
  absl::Status CheckHealthy(const Context& ctx) const;
  absl::Status CheckReady(const Context& ctx) const;
  // Blocks until `monitoring_address` is bound, which is how to learn what port 0 became.
  //
  // FailedPrecondition: there is no such address, or the Manager has stopped.
  // What Run returns: it has failed.
  absl::StatusOr<std::uint16_t> MonitoringPort(const Context& ctx) const;

  // Blocks until `ctx` ends or Stop is called, and everything has stopped; that is OK. Otherwise
  // returns the error of the task, informer or election that could not go on.
  // With default options, a kind or a Lease that the server refuses ends it after 30 seconds.
  //
  // InvalidArgument: an option cannot be used, as when a key of `informers` names no kind.
  // Unavailable: `monitoring_address` cannot be bound.
  // FailedPrecondition: it has been run before.
  absl::Status Run(const Context& ctx);

  // Runs in the background. Does nothing if it has been run before.
  void Start();
  // Waits until everything has stopped, and returns what Run does. Not for a controller or task of
  // this Manager to call.
  absl::Status Stop();
  // What Run will return, as far as is known now.
  absl::Status error() const;

 private:
  friend class ManagerCaches;
  class State;
  std::unique_ptr<State> state_;
};

// A Manager's client and caches, for a controller that asks for a cache only once it needs one.
// Unlike a reference, it stays good when the Manager is moved. It must not outlive it. Thread-safe.
class ManagerCaches {
 public:
  ManagerCaches(Manager& manager) : state_(manager.state_.get()) {}

  const Client& client() const;
  // As Manager::GetCache. Wait for the sync of one that you get after your controller has started.
  template <MessageType T>
  Cache<T> GetCache() const {
    return Cache<T>(GetCache(KindOf<T>()));
  }
  ObjectCache GetCache(const Kind& kind) const;

 private:
  Manager::State* state_;
};

}  // namespace keelson

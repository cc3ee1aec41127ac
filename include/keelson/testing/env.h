// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/clock.h"
#include "keelson/client/api.h"
#include "keelson/controller/manager.h"
#include "keelson/controlplane/control_plane.h"
#include "keelson/node/simulated.h"
#include "keelson/runtime/from_yaml.h"
#include "keelson/testing/program.h"
#include "keelson/testing/traffic.h"

namespace keelson::testing {

struct EnvOptions {
  // Your own kinds: `{Resource<Widget>()}`.
  std::vector<ResourceDefinition> resources;
  // Manifest files or folders to apply first, such as CRDs.
  std::vector<std::string> manifests;
  // The built-in ones, such as the garbage collector and the endpoints controller.
  bool controllers = true;
  // Simulated nodes, on which pods run: node-0, node-1, ... With `controllers` they make a whole
  // cluster: see ControlPlaneOptions::nodes.
  int nodes = 0;
  // Time stands still for the server, the clients and the controllers, until Env::Advance.
  bool manual_clock = false;
  // Real time: how long context(), and so each Await, lasts.
  absl::Duration timeout = absl::Seconds(30);
  Logger logger;
  // Kubernetes' names of the admission plugins to leave out, such as "PodSecurity".
  std::vector<std::string> disabled_admission_plugins;
  // Names of built-in controllers, such as "deployment": more to run, and those to leave out, as
  // when the test plays their part. See keelson/controllers/builtin.h.
  std::vector<std::string> enabled_controllers;
  std::vector<std::string> disabled_controllers;
  // Sees the control plane's options last, to add admission, say.
  std::function<void(ControlPlaneOptions&)> customize;
};

class EnvHost;
struct StoredState;

// All that an Env had stored at one moment. An immutable value, cheap to copy.
using Snapshot = std::shared_ptr<const StoredState>;

// A whole private control plane in this process: the real handlers over a memory store, with no
// socket, file or download. Any number can live at once.
//
// The calls that set a test up have no status to return: they throw std::runtime_error, which
// every test framework reports as a failure. The Env's own requests meet no fault and are not
// recorded. Thread-safe and move-only; destruction stops its controllers first.
//
// See simulation.h for one that runs a controller through many orders of events and faults.
class Env {
 public:
  // Returns once the control plane is ready, its nodes are registered, and its namespaces have what
  // the controllers give each.
  explicit Env(EnvOptions options = {});
  Env(Env&& other) noexcept;
  Env& operator=(Env&& other) noexcept;
  ~Env();

  // An administrator's client, for the code under test.
  const Client& client() const;
  // A client that is that user, with only the rights that RBAC gives it. The user may be a
  // `ServiceAccountUser({"default", "robot"})`, whose account need not exist.
  Client ClientAs(const User& user) const;
  // A client that sends this bearer token, and is whoever the server takes its holder for.
  Client ClientWithToken(std::string_view token) const;
  // A real token of a service account that exists, good for the server for an hour of clock().
  std::string Token(const ObjectKey& account) const;
  // Ends after EnvOptions::timeout from now, so that a hang fails.
  Context context() const;

  // The record of those clients' requests, and the faults to inject into them.
  Traffic& traffic() const;

  // What runs a simulated node's containers: script their exits, pulls and delays there.
  node::SimulatedRuntime& runtime(const std::string& node_name) const;
  // The same for all of those nodes at once. It finds a pod's node by itself.
  const node::SimulatedPods& simulated() const;

  // Says where a webhook's `service` is: a handler, which is called with no socket or TLS, or a
  // port on 127.0.0.1 whose certificate names NAME.NAMESPACE.svc. The Service need not exist.
  // Beside these, only a loopback `url` is ever dialled.
  void MapService(const ObjectKey& service, std::shared_ptr<http::Handler> handler) const;
  void MapService(const ObjectKey& service, std::uint16_t port) const;

  // Runs the controller until the Env goes, as an administrator.
  void Start(ObjectController controller);
  // The Manager that does so, for its caches, webhooks and tasks.
  Manager& manager();
  // Runs a whole program: calls `set_up` on a new Manager, and starts that. Its webhooks are in
  // force when this returns, and are called in this process.
  Program& Start(Program::SetUp set_up, ProgramOptions options = {});

  // Creates an object, as FromYaml reads it. A namespaced one goes to "default" unless it says
  // otherwise.
  template <MessageType T>
  T Create(std::string_view yaml, YamlArguments arguments = {}) const {
    return std::move(CreateObject(KindOf<T>(), yaml, arguments).template As<T>());
  }
  // Applies a manifest's text: any number of documents, of any kinds.
  void Apply(std::string_view manifest) const;

  // Blocks until the object exists and `ready`, if given, holds for it.
  //
  // DeadlineExceeded: the message shows the object as it was last seen, and the last errors of the
  // reconcilers and informers that use this Env's clients.
  template <MessageType T>
  absl::StatusOr<T> Await(const ObjectKey& key,
                          const std::function<bool(const T&)>& ready = nullptr) const {
    KEELSON_ASSIGN_OR_RETURN(Object object, AwaitState(KindOf<T>(), key, [&](const Object* seen) {
                               return seen != nullptr && (!ready || ready(seen->As<T>()));
                             }));
    return std::move(object.As<T>());
  }
  absl::StatusOr<Unstructured> Await(
      const GroupVersionKind& gvk, const ObjectKey& key,
      const std::function<bool(const Unstructured&)>& ready = nullptr) const;

  // Blocks until there is no such object. The error is as for Await.
  template <MessageType T>
  absl::Status AwaitGone(const ObjectKey& key) const {
    return AwaitState(KindOf<T>(), key, [](const Object* seen) { return seen == nullptr; })
        .status();
  }
  absl::Status AwaitGone(const GroupVersionKind& gvk, const ObjectKey& key) const;

  // Blocks until nothing more will happen unless the test acts or time passes: every change has
  // reached every cache, and no controller or task has work, be it built in or on one of this Env's
  // clients. So a test can then check that something did not happen. What waits for a later time
  // does not count; but on the real clock a retry does, and so does a reconciler's sleep. It cannot
  // see a program that comes in by the port, or what is on its way from a store like etcd.
  //
  // DeadlineExceeded: something keeps going, or is blocked by other means than a Context. The
  // message shows the last requests and errors.
  // A Program's error: its Manager has stopped with that.
  absl::Status Settle() const;

  const std::shared_ptr<Clock>& clock() const;
  // Moves a manual clock, once all that is at work has returned or waits, or after a second of real
  // time. What falls due runs in the background: await its effect, or Settle.
  void Advance(absl::Duration duration) const;
  // Moves a manual clock from each time that something waits for to the next, and settles at each
  // and at the end. So a CronJob runs as often as it would, where Advance makes it miss its times.
  // Errors are those of Settle.
  absl::Status RunFor(absl::Duration duration) const;

  Snapshot TakeSnapshot() const;
  // Puts every object back as it was, with its uid; the snapshot may be another Env's. Watchers see
  // the differences as ordinary changes, under new resource versions, one after the other.
  void Restore(const Snapshot& snapshot) const;

  // Opens a TLS port on loopback, for kubectl or a program in another language, and writes a
  // kubeconfig for it if a path is given. Its requests pass through traffic().
  ServerEndpoint Listen(const std::string& kubeconfig = {});

 private:
  friend class EnvHost;
  struct State;

  Env(EnvOptions options, EnvHost* host);

  Object CreateObject(const Kind& kind, std::string_view yaml, YamlArguments arguments) const;
  // `done` is given null while the object does not exist.
  absl::StatusOr<Object> AwaitState(const Kind& kind, const ObjectKey& key,
                                    const std::function<bool(const Object*)>& done) const;

  std::unique_ptr<State> state_;
};

}  // namespace keelson::testing

// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/apiserver/api_server.h"
#include "keelson/base/context.h"
#include "keelson/http/listener.h"
#include "keelson/http/transport.h"
#include "keelson/meta/user.h"
#include "keelson/server/assembly.h"
#include "keelson/server/resource.h"
#include "keelson/storage/storage.h"

namespace keelson {

struct ServerOptions {
  // Null is a new in-memory store.
  std::shared_ptr<Storage> storage;
  // Their kinds and defaults are added to `api.scheme`.
  std::vector<ResourceDefinition> resources;
  // Resources that are not stored, and views of those that are.
  std::vector<rest::Route> routes;
  // The Scheme, clock, logger, metrics, authentication, authorization, admission and limits. Your
  // authenticators are asked before the server's own, for client certificates and the admin token;
  // callers in this process pass by all of them. A body limit above the default is also the most
  // that an object may take to store.
  ApiServerOptions api;
  // Run in order, after `resources` and `routes` are in place.
  std::vector<Extension> extensions;
  // Puts a handler of your own in front of the API, for Connect and for the port. The server's own
  // tasks do not pass through it.
  std::function<std::shared_ptr<http::Handler>(std::shared_ptr<http::Handler> api)> middleware;
  // Every storage key starts with this and a slash.
  std::string key_prefix = "/registry";
  // What is encrypted at rest, and how: see keelson/encryption/encryption.h.
  Encryption encryption;
};

// Where a server listens, and how its administrator gets in.
struct ServerEndpoint {
  std::string url;
  std::string certificate_authority;  // PEM.
  // A bearer token in system:masters, unless ServeOptions::admin leaves it out. Keep it out of
  // logs.
  std::string admin_token;

  // A kubeconfig file's text.
  std::string Kubeconfig() const;
};

struct ServeOptions {
  // HOST:PORT. Port 0 picks a free one.
  std::string address = "127.0.0.1:0";
  // A file to write once the server is ready, atomically and with mode 0600. One that is there is
  // replaced only if it is empty or a server wrote it.
  std::string kubeconfig;
  // Keeps the certificate authority and the admin token, in files that only this user can read, so
  // that a kubeconfig stays good across restarts. It is made if need be. Without it, both are new.
  std::string credentials_directory;
  // Names and addresses for the server's certificate, beside the one it listens on and loopback.
  std::vector<std::string> hosts;
  // A certificate to serve, in place of one that the server issues for those names. The endpoint
  // and the kubeconfig then trust the certificates that it holds.
  std::optional<http::Credentials> certificate;
  // The same from two files, unless both paths are empty. New connections get what they hold then.
  http::CredentialFiles certificate_files;
  // Whether the admin token is accepted, and with it client certificates from the server's own
  // authority. Unless it is set, they are if the server issues its certificate or writes a
  // kubeconfig.
  std::optional<bool> admin;
  // PEM certificates of authorities whose client certificates name a user and its groups.
  std::string client_authorities;
  // A stop first fails /readyz, and serves on for this long, so that a load balancer can turn away.
  absl::Duration stop_delay;
  // Then it closes the port, ends the watches, and gives the requests in flight this long.
  absl::Duration stop_timeout = absl::Seconds(20);
  http::ListenerLimits limits;
  // Called on the caller's thread once the server is ready and the kubeconfig is written.
  std::function<void(const ServerEndpoint&)> on_ready;
};

// A whole API server of whichever resources it is given: storage, registry and handler. It needs no
// socket, and has no built-in kind; for those, see keelson/controlplane/control_plane.h.
//
// Thread-safe and move-only. Destruction stops it at once, ends its watches, and logs what Stop
// would have returned, to standard error if there is no logger.
class Server {
 public:
  // Does no I/O, and returns at once: the server becomes ready by itself once its storage answers.
  //
  // InvalidArgument, AlreadyExists: the options are malformed, or name a resource twice.
  static absl::StatusOr<Server> Create(ServerOptions options);

  Server(Server&& other) noexcept;
  Server& operator=(Server&& other) noexcept;
  ~Server();

  // Blocks until the startup tasks are done. If `ctx` ends first, the error says what is holding
  // them up.
  absl::Status WaitUntilReady(const Context& ctx) const;

  // Calls the server in this process, as an administrator or as `user`: see ConnectAs.
  // The transport may outlive the server, whose objects it then keeps in memory; but a storage that
  // the server was given is let go, and every request gets 503.
  std::shared_ptr<http::Transport> Connect() const;
  std::shared_ptr<http::Transport> Connect(const User& user) const;

  // For a transport of one's own, and for changing routes.
  const std::shared_ptr<ApiServer>& api() const;

  // Opens a TLS port, which answers at once, and blocks until the server is ready. The port stays
  // open as long as the server lives.
  //
  // InvalidArgument: the address, a certificate or a key cannot be used.
  // NotFound, PermissionDenied: a file cannot be read.
  // Unavailable: the address cannot be bound.
  // FailedPrecondition: the server has a port already or has stopped, or the kubeconfig is
  // another's.
  // Cancelled, DeadlineExceeded: `ctx` ended first.
  absl::StatusOr<ServerEndpoint> Listen(const Context& ctx, const ServeOptions& options = {});

  // Listens until `ctx` ends, which is a success, and then drains the port, as `options` say, and
  // checkpoints the storage. Errors are those of Listen and of Storage::Checkpoint.
  absl::Status Serve(const Context& ctx, const ServeOptions& options = {});

  // Drains the port, joins the tasks, and checkpoints the storage, for which it waits up to 5 s.
  // Errors are those of Storage::Checkpoint. Do not call it from a request or a task.
  absl::Status Stop();

 private:
  struct State;
  explicit Server(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// Calls `api` in this process as `user`, with its uid and extras, as a server's own tasks do. No
// authenticator is asked. If `user` has no name, each request is judged by its own credentials.
std::shared_ptr<http::Transport> ConnectAs(std::shared_ptr<http::Handler> api, const User& user);

}  // namespace keelson

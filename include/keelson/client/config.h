// SPDX-License-Identifier: Apache-2.0
//
// Finding a cluster, and proving who one is to it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/clock.h"
#include "keelson/base/value.h"
#include "keelson/http/socket_transport.h"
#include "keelson/http/transport.h"
#include "keelson/meta/user.h"

namespace keelson {

// A program that prints an ExecCredential: a token, a client certificate or both.
//
// It runs with no shell and no standard input, and shares this process's standard error. If the
// request that needs it gives up first, it runs on, and its answer serves the next. It is killed,
// along with its children, after `timeout`, when it prints over 1 MiB, or when the transport goes.
struct ExecPlugin {
  // Looked for on PATH, unless it has a slash.
  std::string command;
  std::vector<std::string> args;
  // Added to this process's environment.
  std::map<std::string, std::string> env;
  std::string api_version = "client.authentication.k8s.io/v1";
  // Part of the error when the command is not found.
  std::string install_hint;
  // Describes the server in KUBERNETES_EXEC_INFO, with `cluster_config` as its "config".
  bool provide_cluster_info = false;
  Value cluster_config;
  // Real time. Long enough for a person to sign in with a browser.
  absl::Duration timeout = absl::Minutes(5);
};

// Where a cluster is, and who to be there. It holds secrets.
struct ClientConfig {
  http::SocketTransportOptions server;
  std::string default_namespace = "default";

  std::string token;
  // These files replace `token` and `server.tls.credentials`. They are read again each minute and
  // after a 401; while they cannot be used, what was last read stays.
  std::string token_file;
  std::string certificate_file;
  std::string key_file;
  // Likewise for `server.tls.authorities`; it is also read again when a server fails verification.
  std::string authorities_file;
  // For basic authentication, when there is no token.
  std::string username;
  std::string password;
  // Used when there is no other credential. Its answer is kept until it expires or gets a 401.
  std::optional<ExecPlugin> exec;

  // If it has a name, requests act as this user.
  User impersonate;
  // Says when credentials expire.
  std::shared_ptr<Clock> clock = SystemClock();

  // Do not ask for gzip, which on a fast network may cost the server more time than it saves.
  bool disable_compression = false;
};

struct ClientConfigOptions {
  // In place of the kubeconfig's current-context.
  std::string context;
  // In place of this process's environment variables.
  std::optional<std::map<std::string, std::string>> environment;
  std::string service_account_directory = "/var/run/secrets/kubernetes.io/serviceaccount";
};

// Merges the files of a list such as KUBECONFIG holds, "one:two". Absent and empty files are
// skipped, and the first to define a name wins. As with kubectl, a server that is not https gets no
// credentials, and without a proxy-url, HTTPS_PROXY, HTTP_PROXY and NO_PROXY apply.
//
// NotFound: no file selects a context.
// InvalidArgument: a file or a setting cannot be used. No message repeats a secret.
absl::StatusOr<ClientConfig> LoadKubeconfig(const std::string& path_list,
                                            const ClientConfigOptions& options = {});

// The pod's own service account. NotFound: this process is not in a pod that has one.
absl::StatusOr<ClientConfig> LoadInClusterConfig(const ClientConfigOptions& options = {});

// As kubectl does: KUBECONFIG or else ~/.kube/config, and if that selects nothing, the service
// account. NotFound: there is neither.
absl::StatusOr<ClientConfig> FindClientConfig(const ClientConfigOptions& options = {});

// A socket transport that adds the credentials to each request, unless that has its own. This call
// neither contacts the server nor runs a plugin. It asks for gzip and inflates it, unless a request
// has an Accept-Encoding or a Range of its own.
//
// Send fails with Unauthenticated when a plugin does. After a 401 it renews the credentials, and if
// they have changed, sends a GET or a HEAD once more.
//
// InvalidArgument: a URL, a certificate, a key or the token file cannot be used.
absl::StatusOr<std::shared_ptr<http::Transport>> Connect(const ClientConfig& config);

using TransportFactory = std::function<absl::StatusOr<std::shared_ptr<http::Transport>>(
    const http::SocketTransportOptions&)>;

// Likewise over any transport. `make` is called now, and again for each new client certificate or
// set of authorities.
absl::StatusOr<std::shared_ptr<http::Transport>> Connect(const ClientConfig& config,
                                                         TransportFactory make);

}  // namespace keelson

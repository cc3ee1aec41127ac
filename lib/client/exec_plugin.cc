// SPDX-License-Identifier: Apache-2.0
#include <utility>

#include "absl/strings/escaping.h"
#include "base/guarded.h"
#include "base/strings.h"
#include "base/system/subprocess.h"
#include "client/credentials.h"
#include "client/settings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/time.h"

namespace keelson {
namespace {

std::string ExecInfo(const ExecPlugin& plugin, const http::SocketTransportOptions& server) {
  Value info = Value::Map{{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}};
  info.Ensure("spec").Ensure("interactive") = false;
  if (plugin.provide_cluster_info) {
    Value& cluster = info.Ensure("spec").Ensure("cluster");
    const std::pair<const char*, std::string> texts[] = {
        {"server", server.url},
        {"tls-server-name", server.tls.server_name},
        {"certificate-authority-data", absl::Base64Escape(server.tls.authorities)},
        {"proxy-url", server.proxy_url}};
    for (const auto& [key, text] : texts) {
      if (!text.empty()) cluster.Ensure(key) = text;
    }
    if (server.tls.insecure_skip_verify) cluster.Ensure("insecure-skip-tls-verify") = true;
    cluster.Ensure("config") = plugin.cluster_config;
  }
  return ToJson(info);
}

absl::StatusOr<ClientCredentials> ParseExecCredential(std::string_view output,
                                                      const std::string& api_version) {
  KEELSON_ASSIGN_OR_RETURN(const Value document, ParseSecretDocument(output));
  absl::Status status;
  const Settings top(document, status);
  if (top.Text("kind") != "ExecCredential") top.Refuse("kind", "must be ExecCredential");
  if (const std::string& answered = top.Text("apiVersion"); answered != api_version) {
    top.Refuse("apiVersion", Cat("is ", Quote(Abbreviate(answered)), ", but ", Quote(api_version),
                                 " is configured"));
  }
  const Settings answer = top.Section("status");
  ClientCredentials credentials{.token = answer.Text("token")};
  http::Credentials pair{answer.Text("clientCertificateData"), answer.Text("clientKeyData")};
  if (!pair.certificate.empty() || !pair.key.empty()) {
    status.Update(http::CheckCredentials(pair));
    credentials.certificate = std::move(pair);
  } else if (credentials.token.empty()) {
    top.Refuse("status", "has neither a token nor a certificate");
  }
  if (answer.Has("expirationTimestamp")) {
    const absl::StatusOr<absl::Time> expiry = ParseRfc3339(answer.Text("expirationTimestamp"));
    if (!expiry.ok()) answer.Refuse("expirationTimestamp", "is not an RFC 3339 time");
    credentials.expiry = expiry.value_or(absl::InfinitePast());
  }
  KEELSON_RETURN_IF_ERROR(status);
  return credentials;
}

absl::StatusOr<ClientCredentials> RunExecPlugin(const Context& ctx, const ExecPlugin& plugin,
                                                const http::SocketTransportOptions& server) {
  const auto failure = [&](const auto&... why) {
    return absl::UnauthenticatedError(Cat("exec plugin ", Quote(plugin.command), " ", why...));
  };
  std::vector<std::string> command = plugin.args;
  command.insert(command.begin(), plugin.command);
  std::map<std::string, std::string> variables = plugin.env;
  variables["KUBERNETES_EXEC_INFO"] = ExecInfo(plugin, server);

  const absl::StatusOr<std::string> output =
      CaptureOutput(ctx.WithTimeout(plugin.timeout), std::move(command), std::move(variables),
                    kMaxCredentialBytes);
  if (!output.ok()) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    if (absl::IsDeadlineExceeded(output.status())) {
      return failure("did not finish in ", absl::FormatDuration(plugin.timeout));
    }
    const bool hint = absl::IsNotFound(output.status()) && !plugin.install_hint.empty();
    return failure(output.status().message(), hint ? "\n" + plugin.install_hint : "");
  }
  absl::StatusOr<ClientCredentials> credentials = ParseExecCredential(*output, plugin.api_version);
  if (!credentials.ok()) return failure("gave a bad answer: ", credentials.status().message());
  return credentials;
}

}  // namespace

absl::StatusOr<ClientCredentials> PluginRunner::Await(const Context& ctx, const ExecPlugin& plugin,
                                                      const http::SocketTransportOptions& server,
                                                      absl::Time now) {
  std::unique_lock lock(mutex_);
  if (answer_ && (!answer_->ok() || (*answer_)->expiry <= now)) answer_.reset();
  if (!answer_ && !running_) {
    thread_ = std::jthread([this, plugin, server](const std::stop_token& stop) {
      auto answer = Guarded([&] { return RunExecPlugin(Context(stop), plugin, server); });
      const std::lock_guard guard(mutex_);
      answer_ = std::move(answer);
      running_ = false;
      answered_.notify_all();
    });
    running_ = true;
  }
  KEELSON_RETURN_IF_ERROR(ctx.Wait(lock, answered_, [this] { return answer_.has_value(); }));
  return *std::exchange(answer_, std::nullopt);
}

}  // namespace keelson

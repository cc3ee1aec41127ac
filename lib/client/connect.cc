// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "base/strings.h"
#include "base/system/files.h"
#include "client/credentials.h"
#include "client/gzip.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/config.h"
#include "keelson/http/base_url.h"
#include "keelson/http/escape.h"

namespace keelson {
namespace {

constexpr absl::Duration kCredentialFileLifetime = absl::Minutes(1);

absl::StatusOr<std::string> ReadTokenFile(const std::string& path) {
  KEELSON_ASSIGN_OR_RETURN(std::string token, ReadFile(path, kMaxCredentialBytes));
  absl::StripAsciiWhitespace(&token);
  if (token.empty()) return absl::InvalidArgumentError(Cat(Quote(path), " is empty"));
  return token;
}

absl::StatusOr<http::Credentials> ReadCertificateFiles(const ClientConfig& config) {
  http::Credentials pair = config.server.tls.credentials.value_or(http::Credentials{});
  if (!config.certificate_file.empty()) {
    KEELSON_ASSIGN_OR_RETURN(pair.certificate,
                             ReadFile(config.certificate_file, kMaxCredentialBytes));
  }
  if (!config.key_file.empty()) {
    KEELSON_ASSIGN_OR_RETURN(pair.key, ReadFile(config.key_file, kMaxCredentialBytes));
  }
  KEELSON_RETURN_IF_ERROR(http::CheckCredentials(pair));
  return pair;
}

// A file that cannot be used, as in the middle of a rotation, is an error only if `known` has
// nothing to stand in for it.
absl::StatusOr<ClientCredentials> ReadCredentialFiles(const ClientConfig& config,
                                                      ClientCredentials known) {
  const auto unusable = [](std::string_view what, const absl::Status& why) {
    return absl::InvalidArgumentError(Cat("cannot use the ", what, ": ", why.message()));
  };
  if (!config.token_file.empty()) {
    absl::StatusOr<std::string> token = ReadTokenFile(config.token_file);
    if (!token.ok() && known.token.empty()) return unusable("token file", token.status());
    if (token.ok()) known.token = *std::move(token);
  }
  if (!config.certificate_file.empty() || !config.key_file.empty()) {
    absl::StatusOr<http::Credentials> pair = ReadCertificateFiles(config);
    if (!pair.ok() && !known.certificate) return unusable("client certificate", pair.status());
    if (pair.ok()) known.certificate = *std::move(pair);
  }
  return known;
}

bool SameCertificate(const ClientCredentials& a, const ClientCredentials& b) {
  if (!a.certificate || !b.certificate) return !a.certificate && !b.certificate;
  return a.certificate->certificate == b.certificate->certificate;
}

void Impersonate(const User& user, http::Headers& headers) {
  headers.Add("Impersonate-User", user.name);
  if (!user.uid.empty()) headers.Add("Impersonate-Uid", user.uid);
  for (const std::string& group : user.groups) headers.Add("Impersonate-Group", group);
  for (const auto& [key, values] : user.extra) {
    std::string name = "Impersonate-Extra-";
    http::AppendEscaped(name, key);
    for (const std::string& value : values) headers.Add(name, value);
  }
}

class AuthenticatingTransport final : public http::Transport {
 public:
  AuthenticatingTransport(ClientConfig config, TransportFactory make)
      : config_(std::move(config)), make_(std::move(make)) {
    const bool has_own = !config_.token.empty() || !config_.token_file.empty() ||
                         !config_.username.empty() || !config_.certificate_file.empty() ||
                         config_.server.tls.credentials.has_value();
    if (has_own) config_.exec.reset();
    if (config_.server.tls.insecure_skip_verify) config_.authorities_file.clear();
  }

  absl::Status Start() {
    KEELSON_ASSIGN_OR_RETURN(
        ClientCredentials first,
        ReadCredentialFiles(config_, {config_.token, config_.server.tls.credentials}));
    KEELSON_ASSIGN_OR_RETURN(login_, MakeLogin(std::move(first), nullptr));
    refused_ = config_.exec.has_value();
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& ctx,
                                                    http::Request request) override {
    if (!client_internal::MayAskForGzip(request)) return SendAsUser(ctx, std::move(request));
    if (!config_.disable_compression) request.headers.Add("Accept-Encoding", "gzip");
    KEELSON_ASSIGN_OR_RETURN(auto reply, SendAsUser(ctx, std::move(request)));
    return client_internal::Inflated(std::move(reply));
  }

  std::string host() const override {
    return http::BaseUrl::Parse(config_.server.url, "the URL").value_or(http::BaseUrl()).authority;
  }

 private:
  struct Login {
    ClientCredentials credentials;
    std::string authorization;
    std::string authorities;
    std::shared_ptr<http::Transport> transport;  // Presents the certificate, and trusts those.
    absl::Time expiry;
  };
  using SharedLogin = std::shared_ptr<const Login>;

  absl::StatusOr<std::unique_ptr<http::Reply>> SendAsUser(const Context& ctx,
                                                          http::Request request) {
    if (!config_.impersonate.name.empty() && !request.headers.Has("Impersonate-User")) {
      Impersonate(config_.impersonate, request.headers);
    }
    KEELSON_ASSIGN_OR_RETURN(const SharedLogin login, CurrentLogin(ctx));
    if (request.headers.Has("Authorization") ||
        (request.method != "GET" && request.method != "HEAD")) {
      return SendAs(ctx, login, std::move(request));
    }
    auto reply = SendAs(ctx, login, request);
    if (!reply.ok() || (*reply)->status() != 401) return reply;
    KEELSON_ASSIGN_OR_RETURN(const SharedLogin renewed, CurrentLogin(ctx));
    if (renewed->authorization == login->authorization &&
        SameCertificate(renewed->credentials, login->credentials)) {
      return reply;
    }
    return SendAs(ctx, renewed, std::move(request));
  }

  absl::StatusOr<std::unique_ptr<http::Reply>> SendAs(const Context& ctx, const SharedLogin& login,
                                                      http::Request request) {
    const bool as_login = !request.headers.Has("Authorization");
    if (as_login && !login->authorization.empty()) {
      request.headers.Add("Authorization", login->authorization);
    }
    auto reply = login->transport->Send(ctx, std::move(request));
    const bool refused = as_login && reply.ok() && (*reply)->status() == 401;
    if (refused || absl::IsFailedPrecondition(reply.status())) {
      const std::lock_guard lock(mutex_);
      if (login_ == login) (refused ? refused_ : unverified_) = true;
    }
    return reply;
  }

  // One caller renews it, and the others wait for that.
  absl::StatusOr<SharedLogin> CurrentLogin(const Context& ctx) {
    const absl::Time now = config_.clock->Now();
    std::unique_lock lock(mutex_);
    if (renewing_) {
      KEELSON_RETURN_IF_ERROR(ctx.Wait(lock, renewed_, [this] { return !renewing_; }));
    }
    SharedLogin old = login_;
    if (!refused_ && !unverified_ && now < old->expiry) return old;
    const bool spent = refused_ || now >= old->credentials.expiry;
    renewing_ = true;
    lock.unlock();

    absl::StatusOr<SharedLogin> fresh;
    const absl::Cleanup publish = [&] {
      lock.lock();
      renewing_ = false;
      if (fresh.ok()) {
        // A refusal that came meanwhile still stands, unless the plugin was asked.
        refused_ = refused_ && !spent;
        unverified_ = false;
        login_ = *fresh;
      }
      renewed_.notify_all();
      lock.unlock();
    };
    fresh = Renew(ctx, *old, spent);
    return absl::StatusOr<SharedLogin>(fresh);  // A copy, since `publish` has yet to read it.
  }

  // Reads the files again. A plugin is asked only if its last answer is `spent`.
  absl::StatusOr<SharedLogin> Renew(const Context& ctx, const Login& old, bool spent) {
    absl::StatusOr<ClientCredentials> credentials = ReadCredentialFiles(config_, old.credentials);
    if (config_.exec && spent) {
      http::SocketTransportOptions server = config_.server;
      server.tls.authorities = old.authorities;
      credentials = plugin_.Await(ctx, *config_.exec, server, config_.clock->Now());
    }
    KEELSON_RETURN_IF_ERROR(credentials.status());
    return MakeLogin(*std::move(credentials), &old);
  }

  absl::StatusOr<SharedLogin> MakeLogin(ClientCredentials credentials, const Login* old) const {
    Login login{.credentials = std::move(credentials)};
    login.expiry =
        std::min(login.credentials.expiry, config_.clock->Now() + kCredentialFileLifetime);
    if (!login.credentials.token.empty()) {
      login.authorization = "Bearer " + login.credentials.token;
    } else if (!config_.username.empty()) {
      login.authorization =
          "Basic " + absl::Base64Escape(Cat(config_.username, ":", config_.password));
    }
    const std::string& known = old != nullptr ? old->authorities : config_.server.tls.authorities;
    if (config_.authorities_file.empty()) {
      KEELSON_RETURN_IF_ERROR(Trust(known, old, login));
    } else if (const absl::Status read = TrustFile(old, login); !read.ok()) {
      // With no authorities at all, the system's would be trusted.
      KEELSON_RETURN_IF_ERROR(known.empty() ? read : Trust(known, old, login));
    }
    return std::make_shared<const Login>(std::move(login));
  }

  absl::Status TrustFile(const Login* old, Login& login) const {
    const absl::StatusOr<std::string> pem = ReadFile(config_.authorities_file, kMaxCredentialBytes);
    if (pem.ok() && !pem->empty()) return Trust(*pem, old, login);
    return absl::InvalidArgumentError(Cat("cannot use the authorities in ",
                                          Quote(config_.authorities_file), ": ",
                                          pem.ok() ? "it is empty" : pem.status().message()));
  }

  // Gives `login` its transport, which is that of `old` if nothing about TLS has changed.
  absl::Status Trust(const std::string& authorities, const Login* old, Login& login) const {
    login.authorities = authorities;
    if (old != nullptr && old->authorities == authorities &&
        SameCertificate(login.credentials, old->credentials)) {
      login.transport = old->transport;
      return absl::OkStatus();
    }
    http::SocketTransportOptions options = config_.server;
    options.tls.authorities = authorities;
    options.tls.credentials = login.credentials.certificate;
    KEELSON_ASSIGN_OR_RETURN(login.transport, make_(options));
    return absl::OkStatus();
  }

  ClientConfig config_;
  const TransportFactory make_;

  std::mutex mutex_;
  std::condition_variable_any renewed_;
  SharedLogin login_;
  bool refused_ = false;     // The server did not accept `login_`.
  bool unverified_ = false;  // `login_` did not accept the server.
  bool renewing_ = false;
  PluginRunner plugin_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<http::Transport>> Connect(const ClientConfig& config) {
  return Connect(config, http::MakeSocketTransport);
}

absl::StatusOr<std::shared_ptr<http::Transport>> Connect(const ClientConfig& config,
                                                         TransportFactory make) {
  if (config.impersonate.name.empty() && config.impersonate != User{}) {
    return absl::InvalidArgumentError("the user to impersonate needs a name");
  }
  auto transport = std::make_shared<AuthenticatingTransport>(config, std::move(make));
  KEELSON_RETURN_IF_ERROR(transport->Start());
  return transport;
}

}  // namespace keelson

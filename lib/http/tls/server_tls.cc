// SPDX-License-Identifier: Apache-2.0
#include "http/tls/server_tls.h"

#include <utility>

#include "base/status_code.h"
#include "base/strings.h"
#include "base/system/files.h"
#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

constexpr std::size_t kMaxCredentialFileBytes = 1 << 20;

}  // namespace

absl::StatusOr<std::unique_ptr<ServerTls>> ServerTls::Create(const ListenerOptions& options) {
  if (options.credentials && options.credential_files) {
    return absl::InvalidArgumentError("set either the credentials or their files, not both");
  }
  if (!options.credentials && !options.credential_files) {
    if (options.client_authorities.empty() && !options.changing_authorities) {
      return std::unique_ptr<ServerTls>();
    }
    return absl::InvalidArgumentError("client certificates need TLS: set the credentials too");
  }
  std::unique_ptr<ServerTls> tls(new ServerTls(options));
  KEELSON_RETURN_IF_ERROR(options.credentials ? tls->Use(*options.credentials, "")
                                              : tls->Reload().status());
  return tls;
}

ServerTls::ServerTls(const ListenerOptions& options)
    : files_(options.credential_files),
      client_authorities_(options.client_authorities),
      ask_for_authorities_(options.changing_authorities),
      logger_(options.logger) {}

std::shared_ptr<const TlsContext> ServerTls::Current() {
  const std::string offered = ask_for_authorities_ ? ask_for_authorities_() : "";
  std::unique_lock lock(mutex_);
  if (offered == offered_authorities_) return context_;
  offered_authorities_ = offered;
  const absl::Status used = Use(credentials_, offered);
  std::shared_ptr<const TlsContext> context = context_;
  lock.unlock();
  if (!used.ok()) {
    logger_.Log(LogLevel::kWarning, "cannot use new authorities, so the old ones stay",
                {{"cause", ToStd(used.message())}});
  }
  return context;
}

std::shared_ptr<const TlsContext> ServerTls::ForNewConnection() {
  if (!files_) return Current();
  std::unique_lock lock(mutex_);
  const absl::StatusOr<bool> reloaded = Reload();
  const bool known = std::exchange(last_failure_, reloaded.status()) == reloaded.status();
  lock.unlock();

  if (reloaded.value_or(false)) {
    logger_.Log(LogLevel::kInfo, "loaded a new certificate", {{"file", files_->certificate}});
  } else if (!reloaded.ok() && !known) {
    logger_.Log(LogLevel::kWarning, "cannot load a new certificate, so the old one stays",
                {{"cause", ToStd(reloaded.status().message())}});
  }
  return Current();
}

absl::Status ServerTls::Use(const Credentials& credentials, const std::string& more_authorities) {
  std::optional<std::string> authorities;
  if (!client_authorities_.empty() || ask_for_authorities_) {
    authorities = Cat(client_authorities_, more_authorities.empty() ? "" : "\n", more_authorities);
  }
  KEELSON_ASSIGN_OR_RETURN(TlsContext context, TlsContext::ForServer(credentials, authorities));
  context_ = std::make_shared<const TlsContext>(std::move(context));
  credentials_ = credentials;
  more_authorities_ = more_authorities;
  return absl::OkStatus();
}

absl::StatusOr<bool> ServerTls::Reload() {
  Credentials read;
  KEELSON_ASSIGN_OR_RETURN(read.certificate,
                           ReadFile(files_->certificate, kMaxCredentialFileBytes));
  KEELSON_ASSIGN_OR_RETURN(read.key, ReadFile(files_->key, kMaxCredentialFileBytes));
  if (context_ != nullptr && read.certificate == credentials_.certificate &&
      read.key == credentials_.key) {
    return false;
  }
  KEELSON_RETURN_IF_ERROR(
      Explained(Cat(files_->certificate, " and ", files_->key), Use(read, more_authorities_)));
  return true;
}

}  // namespace keelson::http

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
    if (options.client_authorities.empty()) return std::unique_ptr<ServerTls>();
    return absl::InvalidArgumentError("client certificates need TLS: set the credentials too");
  }
  std::unique_ptr<ServerTls> tls(new ServerTls(options));
  KEELSON_RETURN_IF_ERROR(options.credentials ? tls->Use(*options.credentials)
                                              : tls->Reload().status());
  return tls;
}

ServerTls::ServerTls(const ListenerOptions& options)
    : files_(options.credential_files),
      client_authorities_(options.client_authorities),
      logger_(options.logger) {}

std::shared_ptr<const TlsContext> ServerTls::Current() {
  if (!files_) return context_;
  std::unique_lock lock(mutex_);
  const absl::StatusOr<bool> reloaded = Reload();
  const bool known = std::exchange(last_failure_, reloaded.status()) == reloaded.status();
  std::shared_ptr<const TlsContext> context = context_;
  lock.unlock();

  if (reloaded.value_or(false)) {
    logger_.Log(LogLevel::kInfo, "loaded a new certificate", {{"file", files_->certificate}});
  } else if (!reloaded.ok() && !known) {
    logger_.Log(LogLevel::kWarning, "cannot load a new certificate, so the old one stays",
                {{"cause", ToStd(reloaded.status().message())}});
  }
  return context;
}

absl::Status ServerTls::Use(const Credentials& credentials) {
  KEELSON_ASSIGN_OR_RETURN(TlsContext context,
                           TlsContext::ForServer(credentials, client_authorities_));
  context_ = std::make_shared<const TlsContext>(std::move(context));
  credentials_ = credentials;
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
  KEELSON_RETURN_IF_ERROR(Explained(Cat(files_->certificate, " and ", files_->key), Use(read)));
  return true;
}

}  // namespace keelson::http

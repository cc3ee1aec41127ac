// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "http/tls/tls_context.h"
#include "keelson/http/listener.h"

namespace keelson::http {

// A listener's TLS settings, which follow its credential files and its changing authorities.
// Thread-safe.
class ServerTls {
 public:
  // Null if the options ask for plain HTTP.
  static absl::StatusOr<std::unique_ptr<ServerTls>> Create(const ListenerOptions& options);

  // With the latest authorities.
  std::shared_ptr<const TlsContext> Current();
  // Also with what the files hold. Reading two small files costs far less than the handshake, and
  // unlike a watch or a timestamp it misses no way of replacing them.
  std::shared_ptr<const TlsContext> ForNewConnection();

 private:
  explicit ServerTls(const ListenerOptions& options);

  absl::Status Use(const Credentials& credentials, const std::string& more_authorities);
  // Whether the files hold another pair, which is now in use.
  absl::StatusOr<bool> Reload();

  const std::optional<CredentialFiles> files_;
  const std::string client_authorities_;
  const std::function<std::string()> ask_for_authorities_;
  const Logger logger_;

  std::mutex mutex_;
  Credentials credentials_;
  std::string more_authorities_;
  std::string offered_authorities_;  // The last answer, which may have been of no use.
  std::shared_ptr<const TlsContext> context_;
  absl::Status last_failure_;
};

}  // namespace keelson::http

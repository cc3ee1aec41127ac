// SPDX-License-Identifier: Apache-2.0
#include "base/status_code.h"
#include "base/strings.h"
#include "controller/webhooks/review.h"
#include "keelson/base/status_macros.h"
#include "keelson/controller/webhook_server.h"
#include "keelson/http/listener.h"

namespace keelson {

absl::Status ServeWebhooks(const Context& ctx, const std::shared_ptr<WebhookHandler>& handler,
                           const WebhookServerOptions& options, const Logger& logger,
                           const std::function<void(const http::HostPort&)>& on_listening) {
  if (options.certificate_folder.empty()) {
    return absl::InvalidArgumentError("cannot serve webhooks: certificate_folder is empty");
  }
  const http::CredentialFiles files{.certificate = Cat(options.certificate_folder, "/tls.crt"),
                                    .key = Cat(options.certificate_folder, "/tls.key")};
  absl::StatusOr<http::Listener> listener = http::Listener::Create(
      handler, {.address = options.address,
                .limits = {.max_body_bytes = webhooks::kConversionReview.max_bytes},
                .logger = logger,
                .credential_files = files});
  KEELSON_RETURN_IF_ERROR(Explained("cannot serve webhooks", listener.status()));
  logger.Log(LogLevel::kInfo, "serving webhooks", {{"address", listener->address().ToString()}});
  if (on_listening) on_listening(listener->address());
  ctx.Sleep(absl::InfiniteDuration()).IgnoreError();
  listener->Drain(Context().WithTimeout(options.stop_timeout));
  return absl::OkStatus();
}

}  // namespace keelson

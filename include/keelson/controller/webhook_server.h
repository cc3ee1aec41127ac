// SPDX-License-Identifier: Apache-2.0
//
// Serves webhooks without a Manager, or is how a Manager does.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "keelson/base/context.h"
#include "keelson/base/logger.h"
#include "keelson/controller/webhook.h"
#include "keelson/http/message.h"
#include "keelson/http/url.h"

namespace keelson {

// Answers the AdmissionReviews and ConversionReviews, in v1, of the webhooks that it is given.
// Their paths are controller-runtime's: /mutate-example-com-v1-widget,
// /validate-example-com-v1-widget, each with any WebhookOptions::name after a slash, and /convert.
//
// A request that is no review is answered with an HTTP error, and a review that cannot be judged
// with a refusal. Both carry a Status that names the cause, and are logged. An AdmissionReview may
// have 7 MiB, and a ConversionReview 64.
//
// Thread-safe.
class WebhookHandler final : public http::Handler {
 public:
  explicit WebhookHandler(Logger logger = Logger::ToStderr(LogLevel::kWarning));
  WebhookHandler(const WebhookHandler&) = delete;
  WebhookHandler& operator=(const WebhookHandler&) = delete;
  ~WebhookHandler() override;

  // Takes any Webhook<T>, also while it serves. After an error, nothing of it is served.
  //
  // InvalidArgument: it has nothing to serve, or its kind, an option or a version cannot be used.
  // AlreadyExists: another has one of its paths, or has versions of its kind.
  absl::Status Add(const ObjectWebhook& webhook);

  http::Response Handle(const Context& ctx, http::Request request) override;
  http::Response Refuse(const http::Request& request, int status, std::string_view why) override;

 private:
  class State;
  const std::unique_ptr<State> state_;
};

struct WebhookServerOptions {
  // HOST:PORT. No host means every interface, and port 0 picks a free port.
  std::string address = ":9443";
  // Holds tls.crt and tls.key, as a mounted TLS Secret does. New connections get the newest pair;
  // while the files are no pair, the last good one stays, and that is logged.
  std::string certificate_folder = "/tmp/k8s-webhook-server/serving-certs";
  // How long a stop waits for the reviews in flight before it ends their hooks' Contexts.
  absl::Duration stop_timeout = absl::Seconds(30);
};

// Serves over TLS, and blocks until `ctx` has ended and the reviews in flight are answered; that is
// OK. `on_listening`, if given, is called on this thread once the port accepts connections.
//
// NotFound: tls.crt or tls.key is missing. InvalidArgument: they are no pair, or the address is
// malformed. Unavailable: the address cannot be bound.
absl::Status ServeWebhooks(const Context& ctx, const std::shared_ptr<WebhookHandler>& handler,
                           const WebhookServerOptions& options,
                           const Logger& logger = Logger::ToStderr(LogLevel::kWarning),
                           const std::function<void(const http::HostPort&)>& on_listening = {});

}  // namespace keelson

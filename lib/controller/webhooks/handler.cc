// SPDX-License-Identifier: Apache-2.0
#include <map>
#include <mutex>
#include <utility>

#include "base/guarded.h"
#include "base/strings.h"
#include "controller/webhooks/admission.h"
#include "controller/webhooks/definition.h"
#include "controller/webhooks/review.h"
#include "keelson/base/status_macros.h"
#include "keelson/controller/webhook_server.h"
#include "keelson/meta/errors.h"
#include "keelson/patch/kind_converter.h"
#include "keelson/runtime/encoding.h"

namespace keelson {
namespace webhooks {
namespace {

struct AdmissionRoute {
  ObjectWebhook webhook;
  Phase phase;
};

struct ConversionRoute {
  KindConverter converter;
  // Versions that a webhook states take the place of those that its kind only declares.
  bool stated;
};

// All that is served at one moment.
struct Routes {
  std::map<std::string, AdmissionRoute> admission;  // By path.
  std::map<GroupKind, ConversionRoute> conversion;
};

absl::Status AddConversionRoute(const ObjectWebhook& webhook, const KindConverter& converter,
                                Routes& routes) {
  const GroupKind kind = webhook.kind.gvk.group_kind();
  const ConversionRoute route{converter, !webhook.versions.empty()};
  const auto [known, added] = routes.conversion.emplace(kind, route);
  if (added || !route.stated) return absl::OkStatus();
  if (known->second.stated) {
    return absl::AlreadyExistsError(
        Cat("two webhooks have versions of ", kind.ToString(), ": give them all to one"));
  }
  known->second = route;
  return absl::OkStatus();
}

// The API server says how long it will wait.
absl::Duration TimeoutOf(const http::Target& target, const WebhookOptions& options) {
  const std::string* text = target.Find("timeout");
  absl::Duration timeout;
  return text != nullptr && absl::ParseDuration(*text, &timeout) ? timeout : options.timeout;
}

absl::StatusOr<Value> ConvertOne(const Routes& routes, const Value& object,
                                 const std::string& api_version) {
  const GroupKind kind = KindNamedBy(object).group_kind();
  if (kind.kind.empty()) return BadRequestError("it is no object with a kind");
  const auto found = routes.conversion.find(kind);
  if (found == routes.conversion.end()) {
    return BadRequestError(Cat("no webhook has versions of ", Quote(Abbreviate(kind.ToString()))));
  }
  return Guarded([&] { return found->second.converter.Convert(object, api_version); });
}

absl::StatusOr<Value> ConvertAll(const Context& ctx, const Routes& routes, const Value& request) {
  const std::string& api_version = request["desiredAPIVersion"].as_string();
  if (api_version.empty()) return BadRequestError("the review has no request.desiredAPIVersion");
  if (!request["objects"].is_array()) return BadRequestError("request.objects is no list");
  Value::Array converted;
  for (const Value& object : request["objects"].as_array()) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    absl::StatusOr<Value> one = ConvertOne(routes, object, api_version);
    if (!one.ok()) {
      const Value& metadata = object["metadata"];
      const ObjectKey key{metadata["namespace"].as_string(), metadata["name"].as_string()};
      return absl::Status(one.status().code(),
                          Cat("cannot convert ", Quote(Abbreviate(key.ToString())), " to ",
                              Abbreviate(api_version), ": ", one.status().message()));
    }
    converted.push_back(*std::move(one));
  }
  return Value(std::move(converted));
}

Value ConversionResponse(absl::StatusOr<Value> converted, const Logger& logger) {
  Value response = Value::Map{{"result", ToValue(ToApiStatus(converted.status()))}};
  if (converted.ok()) {
    response.Ensure("convertedObjects") = *std::move(converted);
  } else {
    logger.Log(LogLevel::kWarning, "a conversion failed",
               {{"error", ToStd(converted.status().message())}});
  }
  return response;
}

absl::StatusOr<http::Response> Answer(const Context& ctx, const Routes& routes,
                                      const http::Request& request, const Logger& logger) {
  KEELSON_ASSIGN_OR_RETURN(const http::Target target, http::Target::Parse(request.target));
  if (target.path == "/convert") {
    KEELSON_ASSIGN_OR_RETURN(const Value asked, ReadReviewRequest(request, kConversionReview));
    return ReviewReply(kConversionReview, asked,
                       ConversionResponse(ConvertAll(ctx, routes, asked), logger));
  }
  const auto found = routes.admission.find(target.path);
  if (found == routes.admission.end()) {
    return absl::NotFoundError(Cat("no webhook has the path ", Quote(Abbreviate(target.path))));
  }
  const AdmissionRoute& route = found->second;
  KEELSON_ASSIGN_OR_RETURN(const Value asked, ReadReviewRequest(request, kAdmissionReview));
  const Context bounded = ctx.WithTimeout(TimeoutOf(target, route.webhook.options));
  return ReviewReply(kAdmissionReview, asked,
                     Admit(bounded, route.webhook, route.phase, asked, logger));
}

}  // namespace
}  // namespace webhooks

class WebhookHandler::State {
 public:
  explicit State(Logger logger) : logger_(std::move(logger)) {}

  // `converter` is null if it has no other version.
  absl::Status Add(const ObjectWebhook& webhook, const KindConverter* converter) {
    const std::lock_guard lock(mutex_);
    auto routes = std::make_shared<webhooks::Routes>(*routes_);
    for (const webhooks::Phase phase : webhooks::PhasesOf(webhook)) {
      const std::string path = webhooks::PathOf(webhook, phase);
      if (!routes->admission.emplace(path, webhooks::AdmissionRoute{webhook, phase}).second) {
        return webhooks::PathTakenError(path);
      }
    }
    if (converter != nullptr) {
      KEELSON_RETURN_IF_ERROR(webhooks::AddConversionRoute(webhook, *converter, *routes));
    }
    routes_ = std::move(routes);
    return absl::OkStatus();
  }

  http::Response Handle(const Context& ctx, const http::Request& request) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const webhooks::Routes> routes = routes_;
    lock.unlock();
    absl::StatusOr<http::Response> reply = webhooks::Answer(ctx, *routes, request, logger_);
    return reply.ok() ? *std::move(reply) : Refuse(request, reply.status());
  }

  http::Response Refuse(const http::Request& request, const absl::Status& error) const {
    logger_.Log(LogLevel::kWarning, "refused a request to a webhook",
                {{"target", Abbreviate(request.target)},
                 {"peer", request.peer_address},
                 {"error", ToStd(error.message())}});
    return webhooks::ErrorReply(error);
  }

 private:
  const Logger logger_;
  std::mutex mutex_;
  std::shared_ptr<const webhooks::Routes> routes_ = std::make_shared<webhooks::Routes>();
};

WebhookHandler::WebhookHandler(Logger logger)
    : state_(std::make_unique<State>(std::move(logger))) {}

WebhookHandler::~WebhookHandler() = default;

absl::Status WebhookHandler::Add(const ObjectWebhook& webhook) {
  KEELSON_RETURN_IF_ERROR(webhooks::CheckWebhook(webhook));
  const std::vector<VersionDefinition> versions = VersionsOf(webhook.kind, webhook.versions);
  if (versions.empty()) return state_->Add(webhook, nullptr);
  KEELSON_ASSIGN_OR_RETURN(const auto converter, KindConverter::Create(webhook.kind, versions));
  return state_->Add(webhook, &converter);
}

http::Response WebhookHandler::Handle(const Context& ctx, http::Request request) {
  return state_->Handle(ctx, request);
}

http::Response WebhookHandler::Refuse(const http::Request& request, int status,
                                      std::string_view why) {
  meta::v1::Status refusal = ToApiStatus(MakeError(Reason::kUnknown, why));
  refusal.set_code(status);
  return state_->Refuse(request, FromApiStatus(refusal));
}

}  // namespace keelson
